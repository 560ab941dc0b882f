"""Define what a reader is given, and what it must provide."""

from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from ...core.model.event import Item, SessionKey


class NotUtf8(OSError):
    """A file was saved as UTF-16 or UTF-32. `filename` names it, as it may be a side file."""


class Source(msgspec.Struct, gc=False):
    """Something that is read with its own cursor, most often one transcript file."""

    harness: str
    session_id: str
    path: str
    size: int
    modified: float
    stamp: str
    """A value that changes whenever reading again might give something new."""
    title: str | None = None
    """The session's title, if the runtime keeps titles apart from transcripts."""
    is_transcript: bool = True
    """False for a side file, which adds to a session but is not one."""
    part: str = ""
    """The id of this session within `path`, if that file holds several."""
    store: str | None = None
    """The name of the storage layout that the source is in, if the runtime has several."""
    imported_from: SessionKey | None = None
    """The session that this one began as a copy of, if the runtime lists its imports apart."""

    @property
    def key(self) -> str:
        return f"{self.path}/{self.part}" if self.part else self.path


class Progress(msgspec.Struct):
    """The state that a reading starts from. The reader updates it, and adds its counts."""

    state: msgspec.Raw = msgspec.Raw(b"null")
    records: int = 0
    malformed: int = 0
    partial: bool = False
    """True if the source ends in something that is still being written."""
    drift: set[str] = set()
    """The signs that the runtime's format has changed."""
    times: set[datetime] | None = None
    """If it is a set, the reader's `Recorder` adds the time of every record to it."""
    end: int | None = None
    """The position that all of the source's records come before, if the reader can tell."""
    from_start: bool = False
    """True if the state is from an older reader or another store.

    The reading then starts again, and the state only shows what the source used to hold.
    """
    was_rewritten: bool = False
    """True if the source no longer begins with the bytes that were read before."""
    checks_all: bool = False
    """True if all that was read before must be checked, however much that is."""
    unchecked_blocks: int = 0
    """How many blocks later polls have to check, because the reading skipped some of them."""
    unknowns: int = 0
    """How many records, or parts of records, were skipped because their type is unknown."""

    def keep(self, state: object) -> None:
        """Save the reader's state for the next reading."""
        self.state = msgspec.Raw(msgspec.json.encode(state))

    def unknown(self, what: str, name: object) -> None:
        """Note a type of record, or of a part of one, that the reader does not know."""
        self.unknowns += 1
        self.drift.add(f"unknown {what} {str(name)[:60]!r}")

    def no_messages_in(self, source: Source) -> None:
        """Note that a transcript gave no messages, which suggests that its format has changed."""
        self.drift.add(f"no messages in {source.path}")


class Reader(Protocol):
    """The interface of a runtime's `reader` module."""

    VERSION: int
    """The reader's version. Raising it makes every source be read again."""

    def discover(self, harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
        """Yield every source under `root`, without reading any.

        Add a message to `problems` for whatever cannot be listed.
        """
        ...

    def read(self, source: Source, progress: Progress) -> Iterator[Item]: ...

    def last_activity(self, source: Source) -> datetime | None:
        """Return when the session was last active, which a file's time does not tell.

        This must be very cheap.
        """
        ...

    def glance(self, source: Source) -> Iterator[Item]:
        """Yield enough of a source's start and end to list it. A large source must cost no more."""
        ...


@runtime_checkable
class PathFinder(Protocol):
    """A reader that can find the sources at given paths, without listing the others."""

    SIDE_FILES: tuple[str, ...]
    """The endings of the paths of other files that `discover` looks at."""

    def discover(
        self, harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
    ) -> Iterator[Source]:
        """Yield the sources that are at or under the paths in `only`."""
        ...


@runtime_checkable
class ChangeDetector(Protocol):
    """A reader whose `discover` is slow, and that has a quicker way to see a change."""

    def overview(self, harness: str, root: Path) -> str | None:
        """Return a value that changes whenever `discover`'s result might, or None if unsure."""
        ...
