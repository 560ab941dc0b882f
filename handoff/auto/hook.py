"""The entry point of `beacon-hook NAME auto`.

It runs before every tool call, so it imports the rest of the package only when there may be work.
"""

import json

from .state_path import state_path


def is_from_a_subagent(hook: dict[str, object]) -> bool:
    """Return whether a subagent sent the payload.

    A subagent's payloads carry the parent's `session_id`, and its own id under another name.
    """
    own_id = hook.get("agent_id") or hook.get("thread_id")
    return bool(own_id) and own_id != hook.get("session_id")


def answer(runtime: str, payload: bytes) -> str:
    """Return what the hook should print, which is usually nothing."""
    hook = json.loads(payload)
    event, session_id = hook["hook_event_name"], hook["session_id"]
    if is_from_a_subagent(hook) or not hook.get("transcript_path"):
        return ""
    if event == "PreToolUse" and not _may_be_blocked(state_path(runtime, session_id)):
        return ""
    from .events import reply_to

    reply = reply_to(runtime, hook)
    return json.dumps(reply) + "\n" if reply else ""


def _may_be_blocked(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return json.load(file).get("blocked") is True
    except FileNotFoundError:
        return False
