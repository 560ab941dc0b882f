"""What the search for links adds to a first import, and to one new prompt."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .. import report
from ..homes import Json, NextPrompt, history_home
from ..programs import BEACON, query
from ..truth import wrong_links
from ..workspace import BenchError, Options, progress

PEERS = ()

_TIMES_LARGER = 10
_SEARCH = re.compile(r"searching for links took ([\d.]+) s")


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes) as (home, truth):
        progress("first imports, with and without inference")
        seconds: dict[bool, list[float]] = {True: [], False: []}
        for number in range(options.runs):
            for infers in (True, False) if number % 2 else (False, True):
                seconds[infers].append(_first_import(home, infers=infers))
        without = ("infer_links = false", median(seconds[False]))
        yield report.ratio("First import", median(seconds[True]), "s", without, at_most=1.15)
        small = _search_for_one_prompt(home, truth, options.runs)
    megabytes = options.megabytes * _TIMES_LARGER
    with history_home(megabytes) as (home, truth):
        progress(f"one new prompt among {megabytes:,} MB")
        large = _search_for_one_prompt(home, truth, options.runs)
        wrong = list(wrong_links(truth, lambda sql: query(home, sql)))
    against = (f"{options.megabytes:,} MB", small)
    measure = f"Search for one new prompt, {megabytes:,} MB"
    yield report.ratio(measure, large, "ms", against, at_most=1.5)
    yield report.differences_row(f"Wrong or missing links, {megabytes:,} MB", wrong)


def _first_import(home: Path, *, infers: bool) -> float:
    BEACON.forget(home)
    config = home / BEACON.data_folder / "endpoint/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"[capture]\ninfer_links = {str(infers).lower()}\n")
    return BEACON.seconds(home, "sync")


def _search_for_one_prompt(home: Path, truth: Json, runs: int) -> float:
    """Return the milliseconds of the search, for a prompt of 60 words in the newest session."""
    _first_import(home, infers=True)
    (newest,) = query(
        home,
        "select session_id from sessions where harness = 'claude_code' and relation is null "
        "order by updated_at desc limit 1",
    )
    path = next(each["path"] for each in truth["sessions"] if each["id"] == newest["session_id"])
    milliseconds: list[float] = []
    for _ in range(runs):
        NextPrompt(home / path, tickets=15).append()
        with BEACON.started(home, "--verbose", "sync") as process:
            log = process.communicate()[1]
        if not (found := _SEARCH.search(log)):
            raise BenchError("the sync's log does not say how long the search for links took.")
        milliseconds.append(float(found[1]) * 1000)
    return median(milliseconds)
