"""Collect events into batches, and write each to a file. This needs no lock on the store."""

import os
from datetime import datetime

import msgspec

from ..core.fs.files import cannot_write, private_folder
from ..core.fs.layout import staging_folder
from ..core.model.decoding import Json
from ..core.model.event import HANDOFF, USAGE, Event, Item, Session, SessionKey

MAX_EVENTS = 8192
"""The size of a row group. DuckDB writes a full one to the file, past its write-ahead log."""
MAX_EVENT_SIZE = 2_000_000
_MAX_BYTES = 24_000_000
_ENCODER = msgspec.json.Encoder()


class Rereading(msgspec.Struct):
    """What a newer reader saw in one source of a session that an older reader had stored."""

    harness: str
    session_id: str
    times: set[datetime]
    """The time of each record, whether or not it gave an event."""
    end: int | None
    """The position after the last record, if the reader can tell."""
    lacks_title: bool
    """Whether the source is the session's transcript and the runtime gave it no title."""


class PollNotes(msgspec.Struct):
    """What a poll knows about a batch's sources. Hooks, OTLP and imports leave it empty."""

    reader_versions: dict[str, int] = {}
    """The version of the reader of each harness in the batch."""
    rewritten: set[SessionKey] = set()
    """The sessions whose source no longer holds the bytes that were read from it before."""
    old_event_ids: list[str] = []
    """The events from records that an older reader had already passed."""
    rereadings: list[Rereading] = []
    """One entry for each source that was read again, and that this batch completes."""


class StagedBatch(msgspec.Struct):
    """A batch whose events are in a file for DuckDB, so it is cheap to pass between processes."""

    path: str
    events: int
    sessions: list[Session]
    models: set[str]
    has_links: bool
    poll: PollNotes
    alerts: list[Json] = []
    """The alerts that other machines sent."""


class Batch:
    """The events and sessions of one commit. Every item must have been through the pipeline."""

    def __init__(self) -> None:
        self._lines: dict[str, bytes] = {}
        self._bytes = 0
        self._sessions: dict[SessionKey, Session] = {}
        self._models: set[str] = set()
        self._links: dict[str, Event] = {}
        self.poll = PollNotes()
        self.alerts: list[Json] = []

    @property
    def is_full(self) -> bool:
        return len(self._lines) + len(self.alerts) >= MAX_EVENTS or self._bytes >= _MAX_BYTES

    def add(self, item: Item) -> bool:
        """Add an item. Return False, and skip it, if it is so large that it would fail the batch.

        The pipeline truncates text, so only an event's ids can make it that large.
        """
        key = (item.harness, item.session_id)
        if isinstance(item, Session):
            known = self._sessions.get(key)
            self._sessions[key] = known.merged(item) if known else item
            return True
        line = _ENCODER.encode(item)
        if len(line) > MAX_EVENT_SIZE:
            return False
        if item.action == HANDOFF:
            # A link keeps its best claim. For any other event, the last copy wins.
            # An idle sync loads this module, and `links` would load the slow hashlib.
            from ..core.model.links import outranks

            if (earlier := self._links.get(item.event_id)) and outranks(earlier, item):
                return True
            self._links[item.event_id] = item
        elif item.action == USAGE and item.model:
            self._models.add(item.model)
        self._lines[item.event_id] = line
        self._bytes += len(line)
        if key not in self._sessions:
            self._sessions[key] = Session(harness=item.harness, session_id=item.session_id)
        return True

    def stage(self) -> StagedBatch:
        """Write the events to a private file in the staging folder."""
        path = private_folder(staging_folder()) / f"{os.getpid()}-{os.urandom(6).hex()}.jsonl"
        try:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 1 << 18) as file:
                for line in self._lines.values():
                    file.write(line)
                    file.write(b"\n")
        except OSError as error:
            path.unlink(missing_ok=True)
            raise cannot_write(path, error) from error
        sessions = list(self._sessions.values())
        count = len(self._lines)
        return StagedBatch(
            str(path), count, sessions, self._models, bool(self._links), self.poll, self.alerts
        )


def discard_staged() -> None:
    """Delete the files that an interrupted sync left. The caller must hold the sync lock."""
    for leftover in staging_folder().glob("*"):
        leftover.unlink(missing_ok=True)
