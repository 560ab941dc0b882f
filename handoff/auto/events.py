"""Acts on each hook event, and words the reply to the agent."""

from typing import Any

from ...core.errors import BeaconError
from .agents import AGENTS
from .context_window import Window
from .session import AutoSession

_UNBLOCK = "beacon handoff auto unblock"


def reply_to(runtime: str, hook: dict[str, Any]) -> dict[str, object] | None:
    """Deny a tool or save a handoff, if either is due, and return the hook's reply or None."""
    session = AutoSession(AGENTS[runtime], hook["session_id"], hook["transcript_path"])
    if hook["hook_event_name"] == "PreToolUse":
        window = session.denies_tools()
        return window and {"hookSpecificOutput": _denial(session, window)}
    saves = {"Stop": session.save_at_threshold, "PreCompact": session.save_before_compaction}
    try:
        save = saves.get(hook["hook_event_name"])
        window = save and save(hook["cwd"])
    except BeaconError as error:
        return {"systemMessage": f"Beacon's automatic handoff is not working: {error}"}
    return window and {"systemMessage": _save_message(session, window)}


def _denial(session: AutoSession, window: Window) -> dict[str, str]:
    return {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": (
            f"This session holds {window.tokens:,} tokens, so Beacon has saved a handoff and "
            "blocked its tools. Call no more tools. Tell the user to start a new session with "
            f"{session.agent.new_session} and have it run `{window.pickup}`. "
            f"To go on here, the user can run `{_UNBLOCK}`."
        ),
    }


def _save_message(session: AutoSession, window: Window) -> str:
    if window.failure:
        return f"Beacon could not save a handoff, and blocks nothing: {window.failure}"
    saved = (
        f"Beacon saved a handoff. To pick it up, type {session.agent.new_session} "
        f"and ask for `{window.pickup}`."
    )
    return f"{saved} Tools are blocked here; `!{_UNBLOCK}` lifts that." if window.blocked else saved
