"""Record how far each source has been read, and when each runtime was last synced.

Cursors are saved only after the commit. `cursor_files.py` loads and saves them.
"""

import os
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from ..core.fs.files import cannot_write
from ..core.fs.layout import last_sync_path
from ..core.fs.state import CacheFile
from ..runtimes.base.reader import Source
from ..runtimes.base.spec import Runtime


class Cursor(msgspec.Struct, omit_defaults=True, gc=False):
    """How far one source has been read, and the state that its reader needs to continue."""

    stamp: str
    session_id: str
    state: msgspec.Raw
    records: int = 0
    partial: bool = False
    is_outdated: bool = False
    """An older reader wrote this cursor, so the source has to be read again from its start."""


class CompletedScan(msgspec.Struct):
    """The reader's overview of a runtime's files when all had been read, and their sessions."""

    overview: str
    sessions: int
    partial_sessions: int


class Unchecked(msgspec.Struct):
    """How many blocks of a large transcript are still to be checked, and which comes next."""

    blocks: int
    next_block: int = 0


class Cursors(CacheFile, kw_only=True):
    """The cursors of one runtime."""

    version: int = 1
    epoch: str = ""
    """The epoch of the store that these cursors belong to."""
    reader_version: int = 0
    exclude: tuple[str, ...] = ()
    """The folders that were excluded. If one is no longer, every source has to be read again."""
    surveyed: bool = False
    """Whether the sessions whose source is gone have been marked in the store."""
    settled: CompletedScan | None = None
    """While the reader gives this same overview, a poll can skip discovery."""
    sources: dict[str, Cursor] = {}
    parts: list[str] = []
    """The names of the files that hold the cursors that are not in the main file."""
    unchecked: dict[str, Unchecked] = {}
    """The transcripts that have grown since all their bytes were checked, in order of turn."""
    warned: set[str] = set()
    """The signs of a changed format that the user has already been warned about."""
    older_reader_until: datetime | None = None
    """When the older reader last synced. It is kept until the new one has read everything."""


def session_ids(found: Iterable[tuple[Source, Cursor | None]]) -> set[str]:
    """Return the distinct ids of the sessions found. One session may span several files."""
    return {(cursor or source).session_id for source, cursor in found if source.is_transcript}


def mark_synced(runtime: Runtime) -> None:
    """Record that a sync of this runtime has just ended without an error."""
    try:
        last_sync_path(runtime.name).touch(0o600)
    except OSError as error:
        raise cannot_write(last_sync_path(runtime.name), error) from error


def last_synced(runtime: Runtime) -> datetime | None:
    """Return when a sync of this runtime last ended without an error."""
    try:
        return datetime.fromtimestamp(int(os.stat(last_sync_path(runtime.name)).st_mtime), UTC)
    except OSError:
        return None
