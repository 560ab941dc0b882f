"""Events on their way in. A batch is gathered and written out without holding the store."""

import os

import msgspec

from ..core.event import HANDOFF, USAGE, Item, Session, SessionKey
from ..core.paths import cannot_write, private_folder
from .layout import staging_folder

MOST_EVENTS = 8192
"""One of DuckDB's row groups. A full one goes straight to the file, and not through the log."""
LARGEST_EVENT = 2_000_000
_MOST_BYTES = 24_000_000
_ENCODER = msgspec.json.Encoder()


class StagedBatch(msgspec.Struct):
    """Small enough to pass between processes: the events are in a file that DuckDB reads."""

    path: str
    events: int
    sessions: list[Session]
    models: set[str]
    has_links: bool


class Batch:
    """Takes only what has been through the pipeline."""

    def __init__(self) -> None:
        self._lines: dict[str, bytes] = {}
        self._bytes = 0
        self._sessions: dict[SessionKey, Session] = {}
        self._models: set[str] = set()
        self._has_links = False

    @property
    def is_full(self) -> bool:
        return len(self._lines) >= MOST_EVENTS or self._bytes >= _MOST_BYTES

    def add(self, item: Item) -> bool:
        """False for an event so large that it would fail the whole batch. Only its ids can be."""
        key = (item.harness, item.session_id)
        if isinstance(item, Session):
            known = self._sessions.get(key)
            self._sessions[key] = known.merged(item) if known else item
            return True
        line = _ENCODER.encode(item)
        if len(line) > LARGEST_EVENT:
            return False
        if item.action == HANDOFF:
            self._has_links = True
            # A link dates from its first claim; anything else is at its latest.
            line = self._lines.get(item.event_id, line)
        elif item.action == USAGE and item.model:
            self._models.add(item.model)
        self._lines[item.event_id] = line
        self._bytes += len(line)
        if key not in self._sessions:
            self._sessions[key] = Session(harness=item.harness, session_id=item.session_id)
        return True

    def stage(self) -> StagedBatch:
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
        return StagedBatch(str(path), len(self._lines), sessions, self._models, self._has_links)


def discard_staged() -> None:
    """Remove what an interrupted round left. Only the holder of the round's lock may."""
    for leftover in staging_folder().glob("*"):
        leftover.unlink(missing_ok=True)
