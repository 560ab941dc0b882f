"""Older rollouts record a message as an event and again as a model item, in either order."""

import msgspec

from ....core.model.event import PROMPT
from ....core.model.ids import fingerprint

_MODEL = "model"


class Echoes(msgspec.Struct, omit_defaults=True):
    """Gives each message of a kind (an action) one key. These records have no ids of their own."""

    counts: dict[str, int] = {}
    last: dict[str, tuple[str, list[str]]] = {}
    """The last message of each kind: its key, and the channels that have carried it."""
    announced: list[str] = []
    """Kinds that have come as events. Events are the cleaner copy, so items are then ignored."""

    def key_for_item(self, action: str, text: str) -> str | None:
        if action in self.announced:
            return None
        self.last[action] = (self._next_key(action, text), [_MODEL])
        return self.last[action][0]

    def key_for_event(self, action: str, text: str, channel: str) -> str:
        if action not in self.announced:
            self.announced.append(action)
        key, channels = self.last.get(action, ("", [channel]))
        # The model's copy of a prompt differs from the event when it has images.
        is_same = key.endswith(fingerprint(text.strip())) or (action, channels) == (
            PROMPT,
            [_MODEL],
        )
        if not is_same or channel in channels:
            key, channels = self._next_key(action, text), []
        self.last[action] = (key, [*channels, channel])
        return key

    def model_answered(self) -> None:
        self.last.pop(PROMPT, None)

    def _next_key(self, action: str, text: str) -> str:
        self.counts[action] = self.counts.get(action, 0) + 1
        return f"{self.counts[action]} {fingerprint(text.strip())}"
