"""Turns the payloads of Codex's hooks into events.

The hooks give no command's exit code, and do not report a patch that failed.
"""

from ...core.model.channels import HOOK
from ...core.model.decoding import Json, as_int, as_object, as_text, text_of, valid_json
from ...core.model.ids import UNSHARED
from ..base import hook_events
from ..base.hook_recorder import HookRecorder
from ..base.tools import ToolCall
from .outputs import Output
from .prompts import request_in
from .tools import codex_call, record_result, record_usage

CHANNEL = HOOK

_TOKENS = ("input", "cached_input", "cache_write_input", "output", "reasoning_output")


def record(out: HookRecorder, hook: Json) -> None:
    """Record the events of one hook call."""
    hook_events.enter(out, hook, hook.get("turn_id"), hook.get("agent_id") or hook.get("thread_id"))
    match hook.get("hook_event_name"):
        case "UserPromptSubmit":
            message = text_of(hook.get("prompt"))
            if request := request_in(message):
                key = hook_events.key_in_turn(out, message)
                out.submitted(key, request.text, out.context.turn_id or UNSHARED, request.kind)
        case "PostToolUse":
            response = hook.get("tool_response")
            call, detail = hook_events.with_id(out, _call_in(hook)), as_object(response)
            output = text_of(response) or text_of(detail.get("content"))
            if "answers" in detail:
                output = output or valid_json(detail).decode()
            failed = call.kind == "mcp" and bool(detail.get("isError"))
            record_result(out, call, Output(output, failed=failed), out.context.directory)
        case "PostModelRequest" if response_id := as_text(hook.get("response_id")):
            usage = as_object(hook.get("token_usage"))
            counts = [as_int(usage.get(f"{name}_tokens")) or 0 for name in _TOKENS]
            record_usage(out, response_id, None, counts, hook.get("service_tier"))
        case _:
            hook_events.record_common(out, hook, _call_in)


def _call_in(hook: Json) -> ToolCall:
    given = hook_events.call_in(hook)
    call = codex_call(given.id, given.name, given.arguments)
    if call.kind == "patch":
        call.arguments = {"input": call.arguments.get("command"), **call.arguments}
    return call
