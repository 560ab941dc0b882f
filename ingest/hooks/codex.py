"""Codex's hooks. They give no command's exit code, and are silent on a patch that failed."""

from ...core.decoding import Json, as_int, as_object, as_text, text_of
from ...core.tools import ToolCall
from . import lifecycle
from .recording import HookRecorder


def record(out: HookRecorder, hook: Json) -> None:
    lifecycle.enter(out, hook, hook.get("turn_id"), hook.get("agent_id") or hook.get("thread_id"))
    match hook.get("hook_event_name"):
        case "UserPromptSubmit":
            lifecycle.record_prompt(out, text_of(hook.get("prompt")))
        case "PostToolUse":
            response = hook.get("tool_response")
            call, detail = lifecycle.identified(out, _call_in(hook)), as_object(response)
            output = text_of(response) or text_of(detail.get("content"))
            out.finished(call, output, failed=call.kind == "mcp" and bool(detail.get("isError")))
        case "PostModelRequest" if response_id := as_text(hook.get("response_id")):
            _usage(out, response_id, as_object(hook.get("token_usage")))
        case _:
            lifecycle.record_common(out, hook, _call_in)


def _call_in(hook: Json) -> ToolCall:
    call = lifecycle.call_in(hook)
    if call.kind == "patch":
        call.arguments = {"input": call.arguments.get("command"), **call.arguments}
    return call


def _usage(out: HookRecorder, response_id: str, usage: Json) -> None:
    whole, read, written = (
        as_int(usage.get(f"{part}input_tokens")) or 0 for part in ("", "cached_", "cache_write_")
    )
    out.usage(
        response_id,
        fresh=whole - read - written,
        output=usage.get("output_tokens"),
        cache_read=read,
        cache_write=written,
        reasoning=usage.get("reasoning_output_tokens"),
    )
