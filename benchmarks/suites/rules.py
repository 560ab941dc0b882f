"""Events per second through the conformance rules, or the built-in ones if those are absent."""

import json
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from ..homes import history_home
from ..programs import BEACON, query
from ..report import Row
from ..workspace import ROOT, Options, progress

PEERS = ()

_CONFORMANCE_RULES = ROOT.parent / "shared" / "conformance" / "rules"
_RULES = _CONFORMANCE_RULES if _CONFORMANCE_RULES.is_dir() else ROOT / "rules" / "pack"
_TARGET = 100_000
_PYTHON = replace(BEACON, executable_pattern="bin/python")
_TIME_THE_ENGINE = """
import json, sys, time
from pathlib import Path
from beacon.rules.cache import RuleCache
from beacon.rules.engine import evaluate
from beacon.rules.files import rule_files
from beacon.rules.library import load_files
from beacon.store.locks import reading_in_parallel

library = load_files(rule_files(Path(sys.argv[1])), RuleCache())
if library.warnings:
    sys.exit(library.warnings[0])
with reading_in_parallel() as database:
    start = time.perf_counter()
    evaluate(database, library.enabled())
    print(json.dumps([len(library.rules), time.perf_counter() - start]))
"""


def run(options: Options) -> Iterator[Row]:
    if _RULES != _CONFORMANCE_RULES:
        progress(f"{_CONFORMANCE_RULES} is missing, so this suite measures the built-in rules")
    scan = ("scan", "--rules", str(_RULES), "--json")
    with history_home(options.megabytes) as (home, _):
        progress("import")
        BEACON.run(home, "sync")
        events = query(home, "SELECT count(*) AS events FROM events")[0]["events"]
        progress("scans")
        first = BEACON.seconds(home, *scan)
        cached = median(BEACON.seconds(home, *scan) for _ in range(options.runs))
        progress("the engine alone")
        timings = [
            json.loads(_PYTHON.run(home, "-c", _TIME_THE_ENGINE, str(_RULES)))
            for _ in range(options.runs)
        ]
    yield Row("Rules, events", f"{timings[0][0]:,}, {events:,}")
    yield _rate("`beacon scan --rules`, compiling them (one run)", events, first, judged=False)
    yield _rate("`beacon scan --rules`, compiled already", events, cached)
    yield _rate("The engine alone", events, median(seconds for _, seconds in timings))


def _rate(measure: str, events: int, seconds: float, *, judged: bool = True) -> Row:
    row = Row(measure, f"{events / seconds:,.0f} events/s ({seconds:.3f} s)")
    met = events / seconds >= _TARGET
    return replace(row, target=f">= {_TARGET:,}", met=met) if judged else row
