"""Extract the person's words, and in newer releases the time, from the text of a user turn."""

import re
from datetime import datetime
from email.utils import parsedate_to_datetime

from ....core.model.event import PromptKind
from ....core.model.times import as_utc

_LEADING_CONTEXT = re.compile(r"(?:\s*<(\w+)>.*?</\1>)*", re.S)
_TIMESTAMP = re.compile(
    r"<timestamp>\s*(?:\w+, )?(?P<day>\w+ [0-9]{1,2}, [0-9]{4}),? (?:at )?"
    r"(?P<hour>[0-9]{1,2})(?P<rest>(?::[0-9]{2}){1,2})\s?(?P<half>[AP]M)?\s"
    r"\((?:UTC|GMT)(?:(?P<sign>[+-])(?P<hours>[0-9]{1,2})(?::?(?P<minutes>[0-9]{2}))?)?\)"
)
_COMMAND_CONTEXT = ("<cursor_commands>", "<manually_attached_skills>")
_INLINE_COMMAND = "\n--- Cursor Command: "
# Cursor sends these as the query when a background task or a subagent has ended.
_INJECTED_OPENINGS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
)


def prompt_in(turn: str) -> tuple[PromptKind, str] | None:
    """Return the kind and the text of the turn's prompt, or None if Cursor sent it itself."""
    query, is_closed, _ = turn.partition("<user_query>")[2].rpartition("</user_query>")
    text = (query if is_closed else _LEADING_CONTEXT.sub("", turn, count=1)).strip()
    if text.startswith(_INJECTED_OPENINGS):
        return None
    if text.startswith("/") and (
        _INLINE_COMMAND in text or any(tag in turn for tag in _COMMAND_CONTEXT)
    ):
        return "command", text.partition(_INLINE_COMMAND)[0].strip()
    return "typed", text


def time_in(turn: str) -> datetime | None:
    """Read a time such as `Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)` from before the query."""
    if not (found := _TIMESTAMP.search(turn.partition("<user_query>")[0])):
        return None
    part = found.groupdict("")
    hour = int(part["hour"])
    if part["half"]:
        hour = hour % 12 + (12 if part["half"] == "PM" else 0)
    zone = f"{part['sign'] or '+'}{part['hours']:0>2}{part['minutes']:0>2}"
    try:
        # Unlike strptime, this reads English months in every locale.
        return as_utc(parsedate_to_datetime(f"{part['day']} {hour}{part['rest']} {zone}"))
    except (ValueError, OverflowError):
        return None
