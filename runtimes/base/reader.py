"""What a reader is given, and what it promises."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from ...core.model.event import Item


class NotUtf8(OSError):
    """A file was saved as UTF-16 or UTF-32. `filename` names it, as it may be a side file."""


class Source(msgspec.Struct, gc=False):
    """The unit that has a cursor: most often one transcript file."""

    harness: str
    session_id: str
    path: str
    size: int
    modified: float
    stamp: str
    """Differs whenever reading again might give something new."""
    title: str | None = None
    """Where the runtime keeps titles apart from transcripts."""
    is_transcript: bool = True
    """False for a side file, which adds to a session but is not one."""
    part: str = ""
    """Which of the sessions in `path` this is, where it holds several."""
    store: str | None = None
    """Which of the runtime's layouts it is in, where it has several."""

    @property
    def key(self) -> str:
        return f"{self.path}/{self.part}" if self.part else self.path


class Progress(msgspec.Struct):
    """Goes into a reading with the last state, and comes out with the next, and with a tally."""

    state: msgspec.Raw = msgspec.Raw(b"null")
    records: int = 0
    malformed: int = 0
    partial: bool = False
    """The source ends in something that is still being written."""
    drift: set[str] = set()
    """What suggests that the format has changed."""
    times: set[datetime] | None = None
    """If it is a set, the reader's `Recorder` adds the time of every record to it."""
    end: int | None = None
    """No record of the source lies at or beyond this position, where a reader can tell."""
    from_start: bool = False
    """The state is an older reader's, or another store's. It only shows what the source held."""
    was_rewritten: bool = False
    """The source no longer begins with the bytes that were read before."""
    unknowns: int = 0
    """How many records, or parts of records, were skipped because their type is unknown."""

    def keep(self, state: object) -> None:
        self.state = msgspec.Raw(msgspec.json.encode(state))

    def unknown(self, what: str, name: object) -> None:
        """Note a type of record, or of a part of one, that the reader does not know."""
        self.unknowns += 1
        self.drift.add(f"unknown {what} {str(name)[:60]!r}")

    def no_messages_in(self, source: Source) -> None:
        self.drift.add(f"no messages in {source.path}")


class Reader(Protocol):
    VERSION: int
    """Raising it makes every source be read again."""

    def discover(self, harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
        """Every source under `root`, without reading any. What cannot be listed is a problem."""
        ...

    def read(self, source: Source, progress: Progress) -> Iterator[Item]: ...

    def last_activity(self, source: Source) -> datetime | None:
        """When the session last did something, which a file's time does not tell. Very cheap."""
        ...

    def glance(self, source: Source) -> Iterator[Item]:
        """Enough of a source's start and end to list it, at a cost that its size does not raise."""
        ...


@runtime_checkable
class ChangeDetector(Protocol):
    """A reader whose `discover` is costly, and that can spare an idle poll from it."""

    def overview(self, harness: str, root: Path) -> str | None:
        """Differs whenever `discover` might find anything else. None if it cannot tell."""
        ...
