"""Recognise the messages that Gemini CLI writes again under new ids.

When it compresses a chat or loads a checkpoint, it writes the whole new history at once: a summary
or the session's context first, then copies of earlier messages, and then a patch that removes the
old ids. A sync may come before that patch, so each message is judged as it arrives.
"""

from datetime import datetime, timedelta

from ....core.model.decoding import Json
from ....core.model.times import parse_timestamp
from ..prompts import is_summary
from .parts import text_in

MAX_GAP_BETWEEN_COPIES = timedelta(milliseconds=500)


class Copies:
    """The state that tells copied messages from new ones."""

    def __init__(self) -> None:
        self._has_messages = False
        self._listing_time: datetime | None = None
        """The time of the latest message of a history that is being written again."""
        self._imported_at: datetime | None = None

    def is_copy(self, message: Json) -> bool:
        """Return whether a message with a new id is a copy. Give messages in the file's order."""
        time, text = parse_timestamp(message.get("timestamp")), text_in(message.get("content"))
        is_first, self._has_messages = not self._has_messages, True
        if is_first and message["type"] == "info" and text.startswith("Imported session from "):
            self._imported_at = time
        if time and self._imported_at and time < self._imported_at:
            return True
        previous, self._listing_time = self._listing_time, None
        if message["type"] not in ("user", "gemini") or message.get("tokens"):
            return False
        is_soon = bool(time and previous and abs(time - previous) <= MAX_GAP_BETWEEN_COPIES)
        is_new_context = not is_first and text.startswith("<session_context>")
        if is_soon or is_new_context or is_summary(text):
            self._listing_time = time
        return (is_soon or is_new_context) and not is_summary(text)

    def end_listing(self) -> None:
        """Note that Gemini CLI has finished writing the history again."""
        self._listing_time = None
