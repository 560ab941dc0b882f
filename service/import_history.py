"""Imports history once: from agent-beacon's log, a fleet's location, or another store's file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from ..core import log
from ..core.config.destinations import Pull
from ..core.config.settings import Capture, load_config
from ..core.errors import BeaconError
from ..core.fs.layout import store_path
from ..core.model.decoding import SHAPE_ERRORS, decode
from ..core.model.event import Item
from ..ingest.agent_beacon_import import items_of
from ..ingest.links.search import find_links
from ..ingest.pipeline import Pipeline
from ..runtimes.base.lines import bounded_lines, open_lines
from ..store.batch import Batch
from ..store.other_store import is_a_database, other_store, rows_of_store, was_just_upgraded
from ..store.round_lock import exclusive_writer
from .pull_merging import RowMerger
from .pulling import Puller
from .round import run_round, run_round_with

_LOG_NAME = "runtime.jsonl"


class Imported(msgspec.Struct):
    files: int = 0
    lines: int = 0
    events_emitted: int = 0
    malformed_lines: int = 0
    warnings: list[str] = []
    source: Literal["log", "location", "store"] = "log"
    """What was imported. For a location or a store, the lines are its rows."""
    errors: list[str] = []
    """Why some of a location's files were not imported."""


def import_history(given: str | Path) -> Imported:
    """Import whatever is at that path or address. Importing the same again adds nothing."""
    if "://" in str(given):
        return _import_location(str(given))
    path = Path(given)
    if path.is_dir() and not any(path.glob(f"{_LOG_NAME}*")) and not (path / "logs").is_dir():
        if any(re.fullmatch(r"v[0-9]+", child.name) for child in path.iterdir()):
            return _import_location(str(path.absolute()))
        if (path / store_path().name).exists():
            path /= store_path().name
    is_a_store = is_a_database(path) or (path.suffix == ".duckdb" and path.is_file())
    return _import_store(path) if is_a_store else _import_log(path)


def _import_location(location: str) -> Imported:
    try:
        puller = Puller([Pull(location)])
    except ValueError as error:
        raise BeaconError(f"cannot import {location}: {error}.") from None
    warnings, errors = run_round_with([], puller=puller).warnings, puller.problems()
    total = puller.total
    return Imported(
        *(total.files, total.rows, total.events, total.malformed),
        warnings=[warning for warning in warnings if warning not in errors],
        source="location",
        errors=errors,
    )


def _import_store(path: Path) -> Imported:
    config = load_config()
    with exclusive_writer(config) as writer, other_store(path) as database:
        if was_just_upgraded(database):
            # This adds the links that its prompts state. The round below infers the others.
            find_links(database, infers=False)
        merger = RowMerger(writer, config)
        for origin, table, row in rows_of_store(database):
            merger.add(origin, table, row)
        merger.commit()
    done = Imported(1, merger.rows, merger.events, merger.malformed, source="store")
    if merger.malformed:
        done.warnings.append(f"skipped {merger.malformed:,} malformed row(s).")
    done.warnings += run_round([]).warnings
    return done


def _import_log(path: Path) -> Imported:
    """Import agent-beacon's log at `path`, and its rotations."""
    config, files = load_config(), _log_files(path)
    done = Imported(files=len(files))
    with exclusive_writer(config) as writer:
        batch = Batch()
        for item in _clean_items(files, config.capture, done):
            done.malformed_lines += not batch.add(item)
            if batch.is_full:
                done.events_emitted += sum(writer.commit(batch.stage()).values())
                batch = Batch()
        if done.lines and done.malformed_lines == done.lines:
            raise BeaconError(
                f"no line of {path} is an event of agent-beacon's. Name its {_LOG_NAME}."
            )
        done.events_emitted += sum(writer.commit(batch.stage()).values())
    if done.malformed_lines:
        done.warnings.append(f"skipped {done.malformed_lines} malformed line(s).")
    done.warnings += run_round([]).warnings
    return done


def _log_files(path: Path) -> list[Path]:
    """Return the log files, oldest first: from the highest rotation down to the live file."""
    if path.is_dir():
        path = next((folder for folder in (path / "logs",) if folder.is_dir()), path) / _LOG_NAME
    beside = path.parent.iterdir() if path.parent.is_dir() else ()
    rotations = [file for file in beside if file.stem == path.name and file.suffix[1:].isdigit()]
    files = sorted(rotations, key=lambda file: -int(file.suffix[1:])) + [path] * path.exists()
    if not files:
        raise BeaconError(
            f"{path} does not exist. agent-beacon's log is ~/.beacon/endpoint/logs/{_LOG_NAME}. "
            "You can also name a store's file, or a folder that machines have forwarded to."
        )
    return files


def _clean_items(files: list[Path], capture: Capture, done: Imported) -> Iterator[Item]:
    """Yield the redacted items in the files, and count their lines in `done`."""
    pipeline = Pipeline(capture)
    for path in files:
        log.debug("importing %s", path)
        with open_lines(str(path)) as file:
            for line in bounded_lines(file):
                if not line.strip(b"\0 \t\r\n"):
                    continue
                done.lines += 1
                try:
                    items = items_of(decode(line.strip(b"\0")))
                    yield from [clean for item in items for clean in pipeline.process(item)]
                except SHAPE_ERRORS as error:
                    log.debug("skipped a line of %s: %s", path, type(error).__name__)
                    done.malformed_lines += 1
