"""Each command's time and memory, on the history and on one ten times the size."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import psutil

from .. import report
from ..homes import Json, NextPrompt, history_home
from ..programs import BEACON, query
from ..workspace import MEGABYTE, Options, progress
from .scale import peak_bytes

PEERS = ()

_TIMES = 10
# A tenth more than the work, as the import has, since a machine's speed wanders.
_MAX_GROWTH = 11
_FORWARD = '[[forward]]\ntype = "parquet"\nlocation = "~/lake"\n'
_PATTERN = "[capture]\nredact_patterns = ['(?i)refund\\w*']\n"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(options: Options) -> Iterator[report.Row]:
    costs: list[dict[str, Cost]] = []
    for size in (options.megabytes, _TIMES * options.megabytes):
        with history_home(size) as (home, truth):
            BEACON.run(home, "sync")
            costs.append(dict(_costs(home, truth, options.runs)))
    small, large = costs
    base = f"{options.megabytes:,} MB"
    for name, cost in large.items():
        for unit, value, other in zip(("s", "MB"), cost, small[name], strict=True):
            yield report.ratio(name, value, unit, (base, other), _MAX_GROWTH)


def _costs(home: Path, truth: Json, runs: int) -> Iterator[tuple[str, Cost]]:
    session = min(
        (each for each in truth["sessions"] if each["path"].startswith(".claude")),
        key=lambda each: abs(each["bytes"] - MEGABYTE),
    )
    readers = {
        "sync, nothing new": ("sync",),
        "status": ("status",),
        "doctor": ("doctor", "--json"),
        "endpoint codex status": ("endpoint", "codex", "status"),
        "query, all sessions": ("query", "FROM sessions"),
        "query, all lineage": ("query", "FROM lineage JOIN sessions USING (harness, session_id)"),
        "search": ("search", "refund"),
        "usage": ("usage",),
        "alerts": ("alerts",),
        "scan": ("scan",),
        "handoff list": ("handoff", "list"),
        "handoff lineage": ("handoff", "lineage"),
        "handoff export": ("handoff", "export", session["id"], "--print"),
        "backup": ("backup", "backup.duckdb"),
    }
    for name, arguments in readers.items():
        each = [_cost(home, *arguments) for _ in range(runs)]
        yield name, Cost(*map(median, zip(*each, strict=True)))
    NextPrompt(home / session["path"]).append()
    yield "sync, one new line", _cost(home, "sync")
    config = home / ".beacon/endpoint/config.toml"
    config.write_text(_FORWARD)
    yield "forward run", _cost(home, "forward", "run")
    config.write_text(_PATTERN)
    yield "redact", _cost(home, "redact")
    yield "forget", _cost(home, "forget", session["id"], "--yes")
    halfway = query(home, "SELECT median(updated_at) AS moment FROM sessions")[0]["moment"]
    yield "prune, half", _cost(home, "prune", "--older-than", halfway)
    yield "restore", _cost(home, "restore", "backup.duckdb")


def _cost(home: Path, *arguments: str) -> Cost:
    progress(" ".join(arguments[:2]))
    start = perf_counter()
    with ThreadPoolExecutor(1) as pool, BEACON.started(home, *arguments) as process:
        peak = peak_bytes(psutil.Process(process.pid), pool.submit(BEACON.finish, process))
        return Cost(perf_counter() - start, peak / MEGABYTE)
