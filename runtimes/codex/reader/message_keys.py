"""Gives one key to a message that a rollout records twice.

Older rollouts record a message as an event and again as a model item, in either order.
"""

import msgspec

from ....core.model.event import PROMPT
from ....core.model.ids import fingerprint

_MODEL = "model"


class MessageKeys(msgspec.Struct, omit_defaults=True):
    """The keys given so far to the messages of each action. These records have no ids."""

    counts: dict[str, int] = {}
    last: dict[str, tuple[str, list[str]]] = {}
    """The last message of each action: its key, and the record types that have carried it."""
    announced: list[str] = []
    """The actions that have come as events. Events are cleaner, so their items are ignored."""

    def key_for_item(self, action: str, text: str) -> str | None:
        """Return the key for a model item's message, or None if events carry such messages."""
        if action in self.announced:
            return None
        self.last[action] = (self._next_key(action, text), [_MODEL])
        return self.last[action][0]

    def key_for_event(self, action: str, text: str, carrier: str) -> str:
        """Return the key for an event's message. A repeat of the last message gets its key."""
        if action not in self.announced:
            self.announced.append(action)
        key, carriers = self.last.get(action, ("", [carrier]))
        # The model's copy of a prompt differs from the event when it has images.
        is_same = key.endswith(fingerprint(text.strip())) or (action, carriers) == (
            PROMPT,
            [_MODEL],
        )
        if not is_same or carrier in carriers:
            key, carriers = self._next_key(action, text), []
        self.last[action] = (key, [*carriers, carrier])
        return key

    def model_answered(self) -> None:
        """Note a reply, after which a prompt with the same text is a new one."""
        self.last.pop(PROMPT, None)

    def _next_key(self, action: str, text: str) -> str:
        self.counts[action] = self.counts.get(action, 0) + 1
        return f"{self.counts[action]} {fingerprint(text.strip())}"
