"""Imports the log that agent-beacon wrote, for someone who switches from it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..core import log
from ..core.config.settings import Capture, load_config
from ..core.errors import BeaconError
from ..core.model.decoding import SHAPE_ERRORS, decode
from ..core.model.event import Item
from ..ingest.agent_beacon_import import items_of
from ..ingest.pipeline import Pipeline
from ..runtimes.base.lines import bounded_lines, open_lines
from ..store.batch import Batch
from .locks import exclusive_writer
from .round import run_round

_LOG_NAME = "runtime.jsonl"


class Imported(msgspec.Struct):
    files: int = 0
    lines: int = 0
    events_emitted: int = 0
    malformed_lines: int = 0
    warnings: list[str] = []


def import_history(path: Path) -> Imported:
    """Import the log at `path` and its rotations. Importing the same lines again adds nothing."""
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
            f"{path} does not exist. agent-beacon's log is ~/.beacon/endpoint/logs/{_LOG_NAME}."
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
