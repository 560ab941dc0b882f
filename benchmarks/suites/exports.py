"""Forwarding everything to Parquet, compaction, and exports against DuckDB's COPY."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from .. import report
from ..homes import history_home
from ..programs import BEACON, query
from ..workspace import MEGABYTE, BenchError, Options, progress
from .scale import peak_bytes

PEERS = ()

_MAX_MEGABYTES = 400
_MAX_SECONDS = 12
"""The target for the default retention, which is set for 2,000 MB."""
_ROWS = 200_000
_COLUMNS = {
    "all columns": "e.*",
    "8 columns": "event_id, timestamp, harness, session_id, action, command, model, input_tokens",
}
_COPY_OPTIONS = {"jsonl": "FORMAT json", "csv": "FORMAT csv", "parquet": "COMPRESSION zstd"}
_COPY = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).execute(sys.argv[2])"


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes) as (home, _):
        BEACON.run(home, "sync")
        yield from _exports(home, options.runs)
        for retention in ("metadata", "full"):
            yield from _forwarding(home, retention)


def _exports(home: Path, runs: int) -> Iterator[report.Row]:
    """Time two whole processes, since each has to start Python and open the store."""
    repeats = _ROWS // query(home, "SELECT count(*) AS n FROM events")[0]["n"] + 1
    store, python = home / ".beacon/endpoint/beacon.duckdb", BEACON.environment / "bin/python"
    for label, columns in _COLUMNS.items():
        sql = f"SELECT {columns} FROM range({repeats}), events AS e LIMIT {_ROWS}"
        for name, how in _COPY_OPTIONS.items():
            progress(f"exporting {label} as {name}")
            copy = [python, "-c", _COPY, store, f"COPY ({sql}) TO 'rows.{name}' ({how})"]
            ours: list[float] = []
            theirs: list[float] = []
            for _ in range(runs):
                ours.append(BEACON.seconds(home, "query", sql, "--output", f"rows.{name}"))
                (home / f"rows.{name}").unlink()
                start = perf_counter()
                if subprocess.run(copy, cwd=home, capture_output=True).returncode:
                    raise BenchError(f"DuckDB could not export {label} as {name}.")
                # Beacon writes its file through to the disk before it gives it its name.
                with (home / f"rows.{name}").open("rb") as file:
                    os.fsync(file.fileno())
                theirs.append(perf_counter() - start)
                (home / f"rows.{name}").unlink()
            measure = f"{_ROWS:,} rows as {name}, {label}"
            yield report.ratio(measure, median(ours), "s", ("COPY", median(theirs)), 2)


def _forwarding(home: Path, retention: str) -> Iterator[report.Row]:
    lake = home / f"lake-{retention}"
    (home / ".beacon/endpoint/config.toml").write_text(
        f'[[forward]]\ntype = "parquet"\nlocation = "{lake}"\nretention = "{retention}"\n'
    )
    at_most = _MAX_SECONDS if retention == "metadata" else None
    yield from _measured(home, f"forward run, {retention}", at_most, "forward", "run")
    for day in list(lake.glob("v1/*/*/day=*")):
        day.rename(day.with_name(f"day=1{day.name[5:]}"))  # Only past days are merged.
    compact = ("fleet", "compact", "--location", str(lake))
    yield from _measured(home, f"fleet compact, {retention}", None, *compact)
    shutil.rmtree(lake)


def _measured(home: Path, name: str, at_most: int | None, *arguments: str) -> Iterator[report.Row]:
    progress(name)
    start = perf_counter()
    with ThreadPoolExecutor(1) as pool, BEACON.started(home, *arguments) as process:
        peak = peak_bytes(psutil.Process(process.pid), pool.submit(BEACON.finish, process))
    yield report.figure(name, perf_counter() - start, "s", at_most)
    yield report.figure(f"{name}, memory", peak / MEGABYTE, "MB", _MAX_MEGABYTES)
