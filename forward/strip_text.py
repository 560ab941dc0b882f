"""Removes the text that must not leave the machine in `metadata` retention.

`strip_text` applies these definitions to objects, and `fleet/batch_frames.py` to columns.
"""

import posixpath
import re

from ..core.model.event import without_text
from ..store.change_feed import Changes

DROPPED = {
    "events": ("prompt_text", "message_text", "output", "diff", "tool_input"),
    "sessions": ("title",),
    "alerts": ("note",),
}
"""The columns that are emptied. Commands, attributes and alerts' reasons keep a part."""

_PROGRAM = re.compile(r"\s*([\w./+-]+)(?:\s|$)")


def program_of(command: str) -> str | None:
    """Return a plain first word. Anything else may be an argument, or a variable's value."""
    program = _PROGRAM.match(command)
    return posixpath.basename(program[1]) if program else None


def strip_text(changes: Changes) -> None:
    """Remove prompts, messages, outputs, titles, notes and commands' arguments from the batch."""
    for each in changes.events:
        event = each.event
        for name in DROPPED["events"]:
            setattr(event, name, None)
        event.command = program_of(event.command or "")
        event.attributes = without_text(event.attributes or {}) or None
    for session in changes.sessions:
        session.update(dict.fromkeys(DROPPED["sessions"]))
    for alert in changes.alerts:
        alert.update(dict.fromkeys(DROPPED["alerts"]))
        alert["reason"] = changes.reasons_without_text[alert["alert_id"]]
