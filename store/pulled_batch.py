"""Collect the rows of another machine for one commit, and choose among the copies of a row."""

import re
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from ..core.model.event import Event, Session, SessionKey, without_text
from .batch import MAX_EVENTS
from .database import Row

_FREE_TEXT = ("prompt_text", "message_text", "tool_input", "output", "diff")
TEXT_COLUMNS = (*_FREE_TEXT, "command", "attributes", "redacted", "truncated")
_PROGRAM = re.compile(r"[\w.+-]*")
_MAX_CHARACTERS = 12_000_000


class Version(NamedTuple):
    """When a sender wrote a copy of a row. The greatest version is the newest."""

    written_at: datetime
    revision: int


class Copy(NamedTuple):
    """An event, with its version and the time at which its text was written, if it has any."""

    event: Event
    version: Version
    text_at: datetime | None

    def has_newer_text(self, than: datetime | None) -> bool:
        return self.text_at is not None and (than is None or self.text_at > than)


def has_text(event: Event) -> bool:
    """Return whether the event has more than `metadata` retention forwards."""
    return (
        any(getattr(event, name) for name in _FREE_TEXT)
        or not _PROGRAM.fullmatch(event.command or "")
        or len(without_text(event.attributes or {})) < len(event.attributes or {})
    )


def with_text_of(event: Event, other: Event) -> Event:
    """Return the event with the text of another copy of it."""
    return replace(
        event,
        **{name: getattr(other, name) for name in _FREE_TEXT},
        command=other.command or event.command,
        attributes=(other.attributes or {}) | without_text(event.attributes or {}) or None,
        redacted=event.redacted or other.redacted,
        truncated=event.truncated or other.truncated,
    )


class PulledBatch:
    """The newest copy of each row from one store. Each must have been through the pipeline."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.events: dict[str, Copy] = {}
        self.sessions: dict[SessionKey, tuple[Session, Version]] = {}
        self.prompt_titles: dict[SessionKey, Session] = {}
        """The title that each session's first prompt in this batch would give it."""
        self.alerts: list[Row] = []
        self._characters = 0

    def __len__(self) -> int:
        return len(self.events) + len(self.sessions) + len(self.alerts)

    @property
    def is_full(self) -> bool:
        return len(self) >= MAX_EVENTS or self._characters >= _MAX_CHARACTERS

    def add_event(self, event: Event, version: Version) -> None:
        copy = Copy(event, version, version.written_at if has_text(event) else None)
        if known := self.events.get(event.event_id):
            older, copy = sorted((known, copy), key=lambda each: each.version)
            if older.has_newer_text(copy.text_at):
                copy = Copy(with_text_of(copy.event, older.event), copy.version, older.text_at)
        self.events[event.event_id] = copy
        texts = (getattr(event, name) or "" for name in (*_FREE_TEXT, "command"))
        self._characters += sum(map(len, texts)) + len(str(event.attributes))

    def add_session(self, session: Session, version: Version) -> None:
        if known := self.sessions.get(session.key):
            (older, _), (session, version) = sorted((known, (session, version)), key=lambda p: p[1])
            session.title = session.title or older.title
        self.sessions[session.key] = session, version

    def add_prompt_title(self, offer: Session) -> None:
        known = self.prompt_titles.get(offer.key)
        self.prompt_titles[offer.key] = known.merged(offer) if known else offer
