"""Merges the events of a session, and of those that it continues, into one timeline."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from .history import Earlier, History

_CARRIED_ACTIONS = frozenset((ev.PROMPT, ev.MESSAGE, ev.SUMMARY, ev.TODO_LIST, ev.TODO_ITEM)) | {
    ev.COMMAND,
    ev.COMPLETED,
    ev.MODIFIED,
}


class TimelineEvent(NamedTuple):
    """An event, and the session that it belongs to."""

    event: Event
    history: History
    left_at: datetime | None
    """When the work moved on from that session. It is None for the brief's own session."""


class Timeline:
    """The events of a chain of sessions, in order.

    An earlier session is inserted where the later one took it over, so their clocks need not agree.
    """

    def __init__(
        self, history: History, earlier: Sequence[Earlier], until: datetime | None
    ) -> None:
        self._remaining = {hop.key: hop.history for hop in earlier}
        self._until = until
        self.missing: list[SessionKey] = []
        """The earlier sessions whose text is not available."""
        self._events = list(self._walk(history, None))

    def of(self, *actions: str) -> list[TimelineEvent]:
        """Return the events that have one of these actions."""
        return [item for item in self._events if item.event.action in actions]

    def _walk(self, history: History, left_at: datetime | None) -> Iterator[TimelineEvent]:
        events = [event for event in history.events if event.action in _CARRIED_ACTIONS]
        # Times cannot be compared with those of a session that seems to begin after it was left.
        if self._until and left_at and events and events[0].timestamp <= left_at:
            events = [event for event in events if event.timestamp <= max(self._until, left_at)]
        sources = history.sources()
        for event in events:
            while sources and sources[0][1] <= event.timestamp:
                yield from self._include(*sources.pop(0))
            yield TimelineEvent(event, history, left_at)
        for key, time in sources:
            if not self._until or time <= self._until:
                yield from self._include(key, time)

    def _include(self, key: SessionKey, time: datetime) -> Iterator[TimelineEvent]:
        """Yield an earlier session's events, unless they have been included already."""
        if key in self._remaining:
            hop = self._remaining.pop(key)
            if not hop or hop.lacks_text():
                self.missing.append(key)
            if hop:
                yield from self._walk(hop, time)
