"""Run suites and print their tables. `python -m benchmarks` starts this in the scratch home."""

import os
import platform
import sys
from pathlib import Path

from . import options
from .report import table
from .suites import SUITES
from .workspace import WORK, BenchError, exit_with


def main() -> int:
    if Path.home() != WORK / "home":
        raise BenchError("this is not the scratch home. Run `python -m benchmarks` instead.")
    chosen = options.parse(sys.argv[1:])
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}; "
        f"medians of {chosen.runs} runs",
        flush=True,
    )
    missed = False
    for name in chosen.suites:
        rows = list(SUITES[name].run(chosen))
        title = name if name == "real" else f"{name}, {chosen.megabytes:,} MB"
        print(f"\n{title}\n\n{table(rows)}\n", flush=True)
        missed |= any(row.met is False for row in rows)
    return int(missed)


if __name__ == "__main__":
    exit_with(main)
