"""How far each source has been read. One small file for each runtime, written after the commit."""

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
    stamp: str
    session_id: str
    state: msgspec.Raw
    records: int = 0
    partial: bool = False
    is_outdated: bool = False
    """An older reader left it, so the source has to be read again from its start."""


class CompletedScan(msgspec.Struct):
    """A reader's overview of a store that was then read to its end, and what the store held."""

    overview: str
    sessions: int
    partial_sessions: int


class Cursors(CacheFile, kw_only=True):
    version: int = 1
    epoch: str = ""
    """Of the store that these belong to."""
    reader_version: int = 0
    exclude: tuple[str, ...] = ()
    """What was kept out then. Once it is let in, it has to be read again."""
    surveyed: bool = False
    """The store has been told which of its sessions have lost their source."""
    settled: CompletedScan | None = None
    sources: dict[str, Cursor] = {}
    warned: set[str] = set()
    older_reader_until: datetime | None = None
    """When the older reader last synced. It is kept until the new one has read everything."""


def session_ids(found: Iterable[tuple[Source, Cursor | None]]) -> set[str]:
    """A session may lie in several files."""
    return {(cursor or source).session_id for source, cursor in found if source.is_transcript}


def mark_synced(runtime: Runtime) -> None:
    try:
        last_sync_path(runtime.name).touch(0o600)
    except OSError as error:
        raise cannot_write(last_sync_path(runtime.name), error) from error


def last_synced(runtime: Runtime) -> datetime | None:
    """When a sync of this runtime last ended without an error."""
    try:
        return datetime.fromtimestamp(int(os.stat(last_sync_path(runtime.name)).st_mtime), UTC)
    except OSError:
        return None
