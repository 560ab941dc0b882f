"""Interpret OpenCode's tool calls, errors and token counts, for the reader and the plugin alike."""

import re

from ...core.model import event as ev
from ...core.model.decoding import Json, as_int, as_object, as_text
from ..base.recorder import Recorder
from ..base.tools import ToolCall, tool_call

_REFUSED = ("rejected permission", "specified a rule which prevents", "invalid arguments")
_CUT_SHORT = re.compile(r"abort|interrupt|cancel|timed out|timeout", re.IGNORECASE)


def call_of(call_id: str, name: str, given: object) -> ToolCall:
    call = tool_call(call_id, "apply_patch" if name == "patch" else name, given)
    call.name = name
    return call


def record_error(
    out: Recorder, call: ToolCall, error: str | None, duration_ms: int | None = None
) -> None:
    """Record a call that ended in an error."""
    was_refused = any(sign in (error or "") for sign in _REFUSED)
    # A command that ran to its end is `completed`, whatever its exit code. So unless it was cut
    # short, an error means that a plugin blocked it or that it could not be started.
    was_started = call.command and _CUT_SHORT.search(error or "")
    if was_refused or (call.kind == "command" and not was_started):
        out.failed(call, error)
    else:
        out.finished(call, error, failed=True, duration_ms=duration_ms)


def record_turn_error(out: Recorder, key: str, message: Json) -> None:
    """Record the error that ended a reply, or that a person stopped it."""
    if as_object(error := message.get("error")).get("name") == "MessageAbortedError":
        out.interrupted(key)
    else:
        out.say(ev.ERROR, key, error_text(error))


def error_text(error: object) -> str | None:
    named = as_object(error)
    message = named.get("message") or as_object(named.get("data")).get("message")
    return as_text(error) or as_text(message or named.get("name"))


def record_usage(out: Recorder, key: str, record: Json) -> None:
    """Record the tokens and the cost of a message, or of a `step-finish` part."""
    tokens = as_object(record.get("tokens"))
    cache = as_object(tokens.get("cache"))
    fresh, output, reasoning, total = (
        as_int(tokens.get(name)) or 0 for name in ("input", "output", "reasoning", "total")
    )
    read, written = (as_int(cache.get(name)) or 0 for name in ("read", "write"))
    # The second generation has no total, and always counts reasoning apart.
    is_apart = total >= fresh + read + written + output + reasoning
    if is_apart or (not total and "content" in record):
        output += reasoning
    out.usage(
        key,
        fresh=fresh,
        output=output,
        cache_read=read,
        cache_write=written,
        reasoning=tokens.get("reasoning"),
        cost=record.get("cost"),
    )
