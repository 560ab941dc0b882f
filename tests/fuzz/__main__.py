"""`make fuzz`: run each target in a process and a home of its own, and print what it did."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.fuzz.targets import TARGETS

_ROW = "{:<14}{:>10}{:>8}{:>8}{:>8}  {}"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=600, show_default=True, help="For each target.")
@click.option("--jobs", default=os.cpu_count(), help="How many targets run at once.")
@click.option("--folder", default=".fuzz", show_default=True, help="For corpora and findings.")
def main(names, seconds, jobs, folder):
    """Fuzz the named targets, or all. With --seconds 0, land every input of their corpora."""
    click.echo(_ROW.format("target", "inputs", "edges", "wall s", "CPU s", "findings"))
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(_fuzz, name, Path(folder, name), seconds) for name in names or TARGETS]
    inputs, faults = map(sum, zip(*(run.result() for run in runs), strict=True))
    click.echo(f"{inputs:,} inputs, {faults} findings")
    sys.exit(bool(faults))


def _fuzz(name, folder, seconds):
    corpus, findings, log = folder / "corpus", folder / "findings", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    # What was found before is tried again, and so is reported until it is fixed.
    for path in findings.glob("*"):
        if not path.suffix:
            path.replace(corpus / f"found-{path.name}-{path.stat().st_size}")
    shutil.rmtree(findings, ignore_errors=True)
    findings.mkdir()
    length = f"-max_total_time={seconds}" if seconds else "-runs=0"
    command = [sys.executable, "-m", "tests.fuzz.worker", name, folder, length]
    with tempfile.TemporaryDirectory() as home, log.open("w") as output:
        began = time.monotonic()
        worker = subprocess.Popen(command, env={"HOME": home}, stdout=output, stderr=output)
        _, status, usage = os.wait4(worker.pid, 0)
    wall, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    progress = re.findall(r"^#(\d+)\s.*?cov: (\d+)", log.read_text(errors="replace"), re.M)
    inputs, edges = map(int, progress[-1]) if progress else (0, 0)
    found = [*sorted(findings.glob("*.txt")), *([log] if status else [])]
    listed = " ".join(map(str, found)) or "none"
    click.echo(_ROW.format(name, f"{inputs:,}", edges, round(wall), round(cpu), listed))
    return inputs, len(found)


main()
