"""Holds a session's events in the form that a brief is made from."""

from collections.abc import Iterable
from datetime import datetime
from itertools import dropwhile
from typing import Literal

import msgspec

from ...core.model.event import HANDOFF, INVOKED, MESSAGE, PROMPT, Event, Session, SessionKey
from ...core.model.links import CONTINUATION, outranks

Origin = Literal["session_store", "runtime_log"]


class History(msgspec.Struct):
    """One session and its events, from its runtime's file or from the archive."""

    session: Session
    events: list[Event]
    """The events, redacted and in order, without the turns that were undone."""
    origin: Origin
    has_times: bool = True
    host: str | None = None
    """The machine that it ran on, if it was pulled from another."""

    @property
    def key(self) -> SessionKey:
        return self.session.harness, self.session.session_id

    @property
    def updated_at(self) -> datetime | None:
        return max((event.timestamp for event in self.events), default=None)

    def of(self, action: str) -> list[Event]:
        """Return the events that have this action."""
        return [event for event in self.events if event.action == action]

    def is_request(self, event: Event) -> bool:
        """Return whether the event is a request. A delegated prompt is one only in a subagent.

        There it is the subagent's task. In any other session, no person made it.
        """
        is_subagent = self.session.relation == "subagent"
        return event.action == PROMPT and (is_subagent or not event.delegated)

    def lacks_text(self) -> bool:
        """Return whether prompts have no text, as in a session stored in `metadata` retention."""
        return any(prompt.prompt_text is None for prompt in self.of(PROMPT))

    def sources(self) -> list[tuple[SessionKey, datetime]]:
        """Return the sessions that this one continues, each with the time when it took over."""
        found = [
            (link.source, link.timestamp) for link in self.of(HANDOFF) if self._continues(link)
        ]
        if self.session.relation == "fork" and self.session.parent_session_id and self.events:
            parent = (self.session.harness, self.session.parent_session_id)
            found.insert(0, (parent, self.events[0].timestamp))
        return found

    def _continues(self, link: Event) -> bool:
        """Return whether a link is a continuation. One that is not stored may have no kind yet."""
        if link.source == self.key:
            return False  # A transcript may also record the session that continued it.
        if link.kind:
            return link.kind == CONTINUATION
        before = [event.action for event in self.events if event.position < link.position]
        return PROMPT not in dropwhile(lambda action: action not in (MESSAGE, INVOKED), before)


class Earlier(msgspec.Struct):
    """A session further up the lineage."""

    key: SessionKey
    history: History | None
    """Its history, or None if neither its runtime nor the archive has it."""


def in_order(events: Iterable[Event]) -> list[Event]:
    """Sort the events, keep one for each id as the store would, and drop those a rewind undid."""
    merged: dict[str, Event] = {}
    for event in events:
        earlier = merged.get(event.event_id)
        if event.action != HANDOFF or not earlier or not outranks(earlier, event):
            merged[event.event_id] = event
    kept = [event for event in merged.values() if not event.superseded]
    for rewind in [event for event in merged.values() if event.rewound_to is not None]:
        start, end = rewind.rewound_to or 0, (rewind.timestamp, rewind.position)
        kept = [e for e in kept if e.position < start or (e.timestamp, e.position) >= end]
    return sorted(kept, key=lambda event: (event.position, event.timestamp))
