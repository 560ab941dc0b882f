"""Record the hook events that Claude Code and Codex send in the same shape."""

from collections.abc import Callable

from ...core.fs.spool import DELIVERED
from ...core.model import event as ev
from ...core.model.decoding import Json, as_text, required_text, valid_json
from ...core.model.event import PromptKind
from ...core.model.ids import UNSHARED, fingerprint
from .hook_recorder import HookRecorder
from .tools import ToolCall, tool_call

_CONTINUATIONS = ("resume", "compact")


def enter(out: HookRecorder, hook: Json, turn_id: object, agent_id: object) -> None:
    """Point the recorder at the payload's session.

    A subagent's payload names its parent as the session, so the agent's id is used instead.
    """
    session_id = required_text(hook.get("session_id"))
    own_id = as_text(agent_id) or session_id
    out.enter(own_id, session_id if own_id != session_id else None)
    out.context.directory, out.context.turn_id = as_text(hook.get("cwd")), as_text(turn_id)
    out.use_model(hook.get("model"))


def key_in_turn(out: HookRecorder, content: object) -> str:
    """Return a key for something that has no id, made from its turn and its content."""
    return f"{out.context.turn_id or out.position} {fingerprint(valid_json(content).decode())}"


def call_in(hook: Json) -> ToolCall:
    """Return the tool call that a hook's payload describes."""
    call_id = as_text(hook.get("tool_use_id")) or ""
    return tool_call(call_id, required_text(hook.get("tool_name")), hook.get("tool_input"))


def with_id(out: HookRecorder, call: ToolCall) -> ToolCall:
    """Give the call an id if it has none, as happens in older releases."""
    call.id = call.id or key_in_turn(out, [call.name, call.arguments])
    return call


def record_prompt(out: HookRecorder, text: str, kind: PromptKind = "typed") -> None:
    out.submitted(key_in_turn(out, text), text, out.context.turn_id or UNSHARED, kind)


def record_text(out: HookRecorder, action: str, given: object, severity: str = "info") -> None:
    if text := as_text(given):
        out.add(action, key_in_turn(out, text), UNSHARED, message_text=text, severity=severity)


def record_common(out: HookRecorder, hook: Json, call_of: Callable[[Json], ToolCall]) -> None:
    """Record the payload if it is one of the events that both agents send alike."""
    match hook.get("hook_event_name"):
        case "SessionStart" | "SubagentStart" if hook.get("source") not in _CONTINUATIONS:
            out.start()
        case name if name == DELIVERED:
            brief_id = required_text(hook.get("brief_id"))
            text = f"Started with beacon-brief {brief_id} in context."
            out.add("session.context", brief_id, UNSHARED, message_text=text)
        case "SessionEnd":
            out.add("session.ended", "end", UNSHARED)
        case "PreToolUse":
            out.called(with_id(out, call_of(hook)))
        case "PermissionRequest":
            call = call_of(hook)
            key = call.id or key_in_turn(out, [call.name, call.arguments])
            out.approval("requested", key, call, call.arguments.get("description"))
        case "Stop" | "SubagentStop":
            record_text(out, ev.MESSAGE, hook.get("last_assistant_message"))
        case "PostCompact":
            record_text(out, ev.SUMMARY, hook.get("compact_summary"))
        case _:
            pass
