"""Exactness, import and sync times, and store size, against agentsview."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from statistics import median

from .. import report
from ..homes import NextPrompt, history_home
from ..programs import AGENTSVIEW, BEACON, Program, query
from ..truth import differences
from ..workspace import MEGABYTE, BenchError, Options, progress

PEERS = (AGENTSVIEW,)

_WATCH_START_SECONDS = 3
_WATCH_QUIET_SECONDS = 1
_WATCH_TIMEOUT_SECONDS = 30


def run(options: Options) -> Iterator[report.Row]:
    programs = (BEACON, *PEERS) if options.peers else (BEACON,)
    with history_home(options.megabytes) as (home, truth):
        timed = partial(_median_seconds, programs, home, options.runs)
        yield from first_import(home, options)
        yield report.differences_row(
            "Differences from truth.json", differences(truth, partial(query, home))
        )
        if options.peers:
            held = agentsview_sessions(home)
            if held != len(truth["sessions"]):
                raise BenchError(f"agentsview took in {held} of {len(truth['sessions'])} sessions.")

        progress("nothing new")
        yield _compared("Sync, nothing new", timed(lambda: None), "s", at_most=0.4)

        progress("one new line")
        by_size = sorted(truth["sessions"], key=lambda session: session["bytes"])
        claude = [home / each["path"] for each in by_size if each["harness"] == "claude_code"]
        for transcript in (claude[len(claude) // 2], claude[-1]):
            measure = f"Sync, one new line in {transcript.stat().st_size / MEGABYTE:.2f} MB"
            added: list[str] = []
            seconds = timed(partial(_add_prompt, transcript, added))
            for program in programs:
                if not all(_holds(program, home, text) for text in added):
                    raise BenchError(f"{program.name} did not take in a line of {transcript}.")
            yield _compared(measure, seconds, "s", at_most=1.5)

        progress("--watch")
        delays = list(_watch_delays(home, claude[-1], options.runs))
        yield report.figure("--watch, line to store", median(delays), "s", at_most=1)
        yield report.figure("--watch, slowest line", max(delays), "s", at_most=1)


def first_import(home: Path, options: Options) -> Iterator[report.Row]:
    """Compare the time of a first import and the size of its store, which stays in the home."""
    programs = (BEACON, *PEERS) if options.peers else (BEACON,)

    def forget() -> None:
        for program in programs:
            program.forget(home)

    progress("cold import")
    seconds = _median_seconds(programs, home, options.runs, forget)
    yield _compared("Cold import", seconds, "s", at_most=0.25)
    sizes = {program: program.stored_bytes(home) / MEGABYTE for program in programs}
    yield _compared("Store size", sizes, "MB", at_most=0.25)


def agentsview_sessions(home: Path) -> int:
    return _ask_agentsview(home, "select count(*) from sessions")


def _median_seconds(
    programs: tuple[Program, ...], home: Path, runs: int, prepare: Callable[[], None]
) -> dict[Program, float]:
    """Time the programs in alternating order, so that noise falls on them alike."""
    seconds: dict[Program, list[float]] = {program: [] for program in programs}
    for number in range(runs):
        prepare()
        for program in reversed(programs) if number % 2 else programs:
            seconds[program].append(program.seconds(home, "sync"))
    return {program: median(times) for program, times in seconds.items()}


def _compared(measure: str, values: dict[Program, float], unit: str, at_most: float) -> report.Row:
    against = (AGENTSVIEW.name, values[AGENTSVIEW]) if AGENTSVIEW in values else None
    return report.ratio(measure, values[BEACON], unit, against, at_most)


def _add_prompt(transcript: Path, added: list[str]) -> None:
    prompt = NextPrompt(transcript)
    prompt.append()
    added.append(prompt.text)


def _holds(program: Program, home: Path, prompt: str) -> bool:
    if program is AGENTSVIEW:
        return (
            _ask_agentsview(home, f"select count(*) from messages where content = '{prompt}'") > 0
        )
    return len(query(home, f"select event_id from facts where prompt_text = '{prompt}'")) == 1


def _ask_agentsview(home: Path, count_sql: str) -> int:
    with closing(sqlite3.connect(home / AGENTSVIEW.data_folder / "sessions.db")) as database:
        return database.execute(count_sql).fetchone()[0]


def _watch_delays(home: Path, transcript: Path, runs: int) -> Iterator[float]:
    """Time from appending a line to the last write to the store before a query shows it.

    Polling with queries would take the store's lock, and a core, from what is being timed.
    """
    with BEACON.started(home, "sync", "--watch") as watcher:
        time.sleep(_WATCH_START_SECONDS)
        for _ in range(runs):
            prompt, files = NextPrompt(transcript), _store_files(home)
            appended, written = time.perf_counter(), None
            prompt.append()
            while True:
                time.sleep(0.005)
                seen, now = _store_files(home), time.perf_counter()
                if seen != files:
                    files, written = seen, now
                if (
                    written
                    and now - written > _WATCH_QUIET_SECONDS
                    and _holds(BEACON, home, prompt.text)
                    # A write during the query may be the one that it saw.
                    and _store_files(home) == files
                ):
                    yield written - appended
                    break
                if watcher.poll() is not None:
                    BEACON.finish(watcher)
                    raise BenchError("`beacon sync --watch` stopped by itself.")
                if now - appended > _WATCH_TIMEOUT_SECONDS:
                    raise BenchError(f"--watch stored no line in {_WATCH_TIMEOUT_SECONDS} s.")


def _store_files(home: Path) -> dict[str, tuple[int, int]]:
    files: dict[str, tuple[int, int]] = {}
    for name in ("beacon.duckdb", "beacon.duckdb.wal"):
        with suppress(FileNotFoundError):
            found = (home / BEACON.data_folder / "endpoint" / name).stat()
            files[name] = (found.st_size, found.st_mtime_ns)
    return files
