"""How far each source has been read. One small file for each runtime, written after the commit."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..core.fs.atomic import cannot_write
from ..core.fs.layout import state_folder
from ..core.fs.state import State
from ..runtimes.base.reader import Source
from ..runtimes.base.spec import Runtime


class Cursor(msgspec.Struct, omit_defaults=True, gc=False):
    stamp: str
    session_id: str
    state: msgspec.Raw
    records: int = 0
    partial: bool = False
    is_outdated: bool = False
    """An older reader left it, so the source has to be read again from its start."""


class Settled(msgspec.Struct):
    """A reader's overview of a store that was then read to its end, and what the store held."""

    overview: str
    sessions: int
    partial_sessions: int


class Cursors(State):
    epoch: str = ""
    """Of the store that these belong to."""
    reader_version: int = 0
    exclude: tuple[str, ...] = ()
    """What was kept out then. Once it is let in, it has to be read again."""
    surveyed: bool = False
    """The store has been told which of its sessions have lost their source."""
    settled: Settled | None = None
    sources: dict[str, Cursor] = {}
    warned: set[str] = set()
    older_reader_until: datetime | None = None
    """When the older reader last synced. It is kept until the new one has read everything."""


def session_ids(found: Iterable[tuple[Source, Cursor | None]]) -> set[str]:
    """A session may lie in several files."""
    return {(cursor or source).session_id for source, cursor in found if source.is_transcript}


def cursors_path(runtime: Runtime) -> Path:
    return state_folder() / f"{runtime.name}.json"


def mark_synced(runtime: Runtime) -> None:
    try:
        _mark(runtime).touch(0o600)
    except OSError as error:
        raise cannot_write(_mark(runtime), error) from error


def last_synced(runtime: Runtime) -> datetime | None:
    """When a sync of this runtime last ended without an error."""
    try:
        return datetime.fromtimestamp(int(os.stat(_mark(runtime)).st_mtime), UTC)
    except OSError:
        return None


def _mark(runtime: Runtime) -> Path:
    # An empty file's time, so that a sync with nothing new rewrites nothing.
    return state_folder() / f"{runtime.name}.synced"
