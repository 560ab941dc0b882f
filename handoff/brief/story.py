"""A session and those that it continues, told as one run of events."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from .history import Earlier, History

_CARRIED_ON = frozenset((ev.PROMPT, ev.COMMAND, ev.TODO_LIST, ev.TODO_ITEM, ev.SUMMARY))


class Told(NamedTuple):
    event: Event
    history: History
    left_at: datetime | None
    """When the work moved on from that session. None in the brief's own."""


class Story:
    """An earlier session is told where the later one took it in, so clocks need not agree."""

    def __init__(
        self, history: History, earlier: Sequence[Earlier], until: datetime | None
    ) -> None:
        self._untold = {hop.key: hop.history for hop in earlier}
        self._until = until
        self.missing: list[SessionKey] = []
        """The earlier sessions whose words are not to be had."""
        self._told = list(self._tell(history, None))

    def of(self, *actions: str) -> list[Told]:
        return [told for told in self._told if told.event.action in actions]

    def _tell(self, history: History, left_at: datetime | None) -> Iterator[Told]:
        events = [event for event in history.events if event.action in _CARRIED_ON]
        # Times cannot be compared with those of a session that seems to begin after it was left.
        if self._until and left_at and events and events[0].timestamp <= left_at:
            events = [event for event in events if event.timestamp <= max(self._until, left_at)]
        sources = history.sources()
        for event in events:
            while sources and sources[0][1] <= event.timestamp:
                yield from self._take_in(*sources.pop(0))
            yield Told(event, history, left_at)
        for key, time in sources:
            if not self._until or time <= self._until:
                yield from self._take_in(key, time)

    def _take_in(self, key: SessionKey, time: datetime) -> Iterator[Told]:
        if key in self._untold:
            hop = self._untold.pop(key)
            if not hop or hop.lacks_text():
                self.missing.append(key)
            if hop:
                yield from self._tell(hop, time)
