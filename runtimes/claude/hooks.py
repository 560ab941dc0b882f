"""Turns the payloads of Claude Code's hooks into events."""

from ...core.model import event as ev
from ...core.model.channels import HOOK
from ...core.model.decoding import (
    Json,
    as_int,
    as_object,
    as_text,
    required_text,
    text_of,
    valid_json,
)
from ..base import hook_events
from ..base.hook_recorder import HookRecorder
from ..base.tools import ToolCall
from .answers import QUESTION_TOOL, answers_in
from .prompts import request_in
from .tools import MONITOR, claude_call, exit_in, is_refusal

CHANNEL = HOOK

_EXIT_CODE_UNKNOWN = ("exitMeaning", "returnCodeInterpretation", "backgroundTaskId", "interrupted")
"""If a successful command's result has one of these fields, its exit code need not be 0."""


def record(out: HookRecorder, hook: Json) -> None:
    """Record the events of one hook call."""
    hook_events.enter(out, hook, hook.get("prompt_id"), hook.get("agent_id"))
    if out.parent and hook.get("agent_type") == "":
        return  # This is Claude Code's own work, such as a compaction.
    match hook.get("hook_event_name"):
        case "UserPromptSubmit":
            if request := request_in(text_of(hook.get("prompt"))):
                hook_events.record_prompt(out, request.text, request.kind)
        case "PostToolUse":
            _record_success(out, hook_events.with_id(out, _call_in(hook)), hook)
        case "PostToolUseFailure":
            _record_failure(out, hook_events.with_id(out, _call_in(hook)), hook)
        case "PermissionDenied":
            call = hook_events.with_id(out, _call_in(hook))
            out.approval("denied", call.id, call, hook.get("reason"))
            out.failed(call, as_text(hook.get("reason")))
        case "Interrupt" if hook.get("reason") == "permission_denied":
            out.approval("denied", hook_events.key_in_turn(out, None), reason=hook.get("source"))
        case "StopFailure":
            error = hook.get("last_assistant_message") or hook.get("error")
            hook_events.record_text(out, ev.ERROR, error, "medium")
        case _:
            hook_events.record_common(out, hook, _call_in)


def _call_in(hook: Json) -> ToolCall:
    call_id = as_text(hook.get("tool_use_id")) or ""
    return claude_call(call_id, required_text(hook.get("tool_name")), hook.get("tool_input"))


def _record_success(out: HookRecorder, call: ToolCall, hook: Json) -> None:
    response, duration = hook.get("tool_response"), as_int(hook.get("duration_ms"))
    detail, changes, code = as_object(response), call.changes(), None
    output = text_of(response) or text_of(detail.get("content"))
    if call.kind == "command":
        output = output or text_of([detail.get("stdout"), detail.get("stderr")])
        code = None if call.name == MONITOR or any(map(detail.get, _EXIT_CODE_UNKNOWN)) else 0
    elif call.kind == "read":
        output = output or text_of(as_object(detail.get("file")).get("content"))
    elif detail and not output:
        output = valid_json(detail).decode()
    if detail.get("type") == "update":
        changes = [change._replace(operation="modify") for change in changes]
    out.finished(call, output, exit_code=code, duration_ms=duration, changes=changes)
    if call.name == QUESTION_TOOL:
        out.prompt(call.id, answers_in(detail), kind="answer")


def _record_failure(out: HookRecorder, call: ToolCall, hook: Json) -> None:
    error, duration = as_text(hook.get("error")) or "", as_int(hook.get("duration_ms"))
    if call.kind == "command" and (ended := exit_in(error)):
        code, output = ended
        out.finished(call, output, exit_code=code, duration_ms=duration)
    elif is_refusal(error):
        out.failed(call, error)
    else:
        was_stopped = call.kind == "command" and bool(hook.get("is_interrupt"))
        out.finished(call, error, failed=not was_stopped, duration_ms=duration)
