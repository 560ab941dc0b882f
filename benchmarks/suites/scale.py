"""Import time and peak memory on a history ten times the size."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from .. import report
from ..homes import history_home
from ..programs import BEACON, query
from ..truth import differences
from ..workspace import MEGABYTE, Options, progress

PEERS = ()

_SAMPLE_SECONDS = 0.02


def run(options: Options) -> Iterator[report.Row]:
    size = 10 * options.megabytes
    with history_home(options.megabytes) as (small, _), history_home(size) as (large, truth):
        seconds: dict[Path, list[float]] = {small: [], large: []}
        for number in range(options.runs):
            progress(f"imports, run {number + 1}")
            for home, times in seconds.items():
                BEACON.forget(home)
                times.append(BEACON.seconds(home, "sync"))
        base = (f"{options.megabytes:,} MB", median(seconds[small]))
        yield report.ratio(f"Import of {size:,} MB", median(seconds[large]), "s", base, at_most=11)

        # Sampling takes processor time, so it gets an import of its own.
        progress("memory")
        BEACON.forget(large)
        peak = _peak_of_import(large) / MEGABYTE
        yield report.figure("Peak memory, workers included", peak, "MB", at_most=600)
        yield report.figure("Store size", BEACON.stored_bytes(large) / MEGABYTE, "MB")
        found = differences(truth, partial(query, large))
        yield report.differences_row("Differences from truth.json", found)


def _peak_of_import(home: Path) -> int:
    with ThreadPoolExecutor(1) as pool, BEACON.started(home, "sync") as process:
        return peak_bytes(psutil.Process(process.pid), pool.submit(BEACON.finish, process))


def peak_bytes(root: psutil.Process, work: Future[Any]) -> int:
    """Return the highest sum of resident sizes. A shared page counts once for each process."""
    peak = 0
    while wait([work], _SAMPLE_SECONDS).not_done:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(map(_resident_bytes, [root, *root.children(recursive=True)])))
    work.result()
    return peak


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
