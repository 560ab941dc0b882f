"""Removes the text that must not leave the machine in `metadata` retention."""

import posixpath
import re

from ..core.model.event import without_text
from ..store.change_feed import Changes

_PROGRAM = re.compile(r"\s*([\w./+-]+)(?:\s|$)")


def strip_text(changes: Changes) -> None:
    """Remove prompts, messages, outputs, titles, notes and commands' arguments from the batch."""
    for each in changes.events:
        event = each.event
        event.prompt_text = event.message_text = event.output = event.diff = event.tool_input = None
        # Only a plain first word is kept. Anything else may be an argument, or a variable's value.
        program = _PROGRAM.match(event.command or "")
        event.command = posixpath.basename(program[1]) if program else None
        event.attributes = without_text(event.attributes or {}) or None
    for session in changes.sessions:
        session["title"] = None
    for alert in changes.alerts:
        alert["reason"], alert["note"] = changes.reasons_without_text[alert["alert_id"]], None
