"""Gives an armed brief to a new session. This module runs in the hook."""

import json
import sys
from typing import Any

from ...core.fs import spool
from ...core.projects.checkouts import project_of
from ..auto.hook import is_from_a_subagent
from . import armed

_NEW_SESSION = ("startup", "clear")


def deliver(runtime: str, payload: bytes) -> None:
    """Print the waiting brief if a new session is starting, and put a receipt in the spool."""
    hook: dict[str, Any] = json.loads(payload)
    if hook.get("hook_event_name") != "SessionStart" or hook.get("source") not in _NEW_SESSION:
        return
    session_id, project = hook.get("session_id"), project_of(hook.get("cwd"))
    if is_from_a_subagent(hook) or not session_id or not project:
        return
    with armed.claim(runtime, project, session_id) as brief:
        if not brief:
            return
        context = {"hookEventName": "SessionStart", "additionalContext": brief.text}
        with open(sys.stdout.fileno(), "w", encoding="ascii", closefd=False) as out:
            out.write(json.dumps({"hookSpecificOutput": context}) + "\n")
    receipt = hook | {"hook_event_name": spool.DELIVERED, "brief_id": brief.brief_id}
    spool.put(f"hooks {runtime}", json.dumps(receipt).encode())
