"""What one of Gemini's messages means."""

import re

from ....core import event as ev
from ....core.decoding import Json, as_int, as_list, as_object, as_text
from ....core.recorder import Recorder
from ....core.tools import ToolCall, tool_call
from .parts import parts_of, record_result, said, typed

TYPES = ("user", "gemini", "error", "info", "warning")
_ENDED = ("success", "error", "cancelled")
_SLASH_COMMAND = re.compile(r"/[a-z][\w:-]*( [^\n]*)?")
_MCP_NAME = re.compile(r"mcp_([^_]+)_(.+)")


def record_message(out: Recorder, message: Json, *, delegated: bool) -> None:
    key, content = message["id"], message.get("content")
    out.at(message.get("timestamp"))
    if message["type"] == "gemini":
        _reply(out, key, message)
    elif message["type"] == "error":
        out.say(ev.ERROR, key, said(content))
    elif message["type"] == "user":
        text = typed(content)
        if text.lstrip().startswith("<state_snapshot>"):
            out.say(ev.SUMMARY, key, text)
        elif text and not _SLASH_COMMAND.fullmatch(text):
            out.prompt(key, typed(message.get("displayContent")) or text, delegated=delegated)


def _reply(out: Recorder, key: str, message: Json) -> None:
    out.use_model(message.get("model"))
    thoughts = "\n\n".join(
        ": ".join(filter(None, (as_text(each.get("subject")), as_text(each.get("description")))))
        for each in map(as_object, as_list(message.get("thoughts")))
    )
    out.say(ev.REASONING, key, thoughts or said(message.get("content"), thought=True))
    out.say(ev.MESSAGE, key, said(message.get("content")))
    tokens = as_object(message.get("tokens"))
    given, cached, output, thought, tool = (
        as_int(tokens.get(name)) or 0 for name in ("input", "cached", "output", "thoughts", "tool")
    )
    out.usage(
        key,
        fresh=given - cached + tool,
        output=output + thought,
        cache_read=cached,
        reasoning=tokens.get("thoughts"),
    )
    entries = list(map(as_object, as_list(message.get("toolCalls"))))
    calls = [_call(entry, f"{key}:{index}") for index, entry in enumerate(entries)]
    for call in calls:
        out.called(call)
    for call, entry in zip(calls, entries, strict=True):
        if entry.get("status") in _ENDED:
            out.at(entry.get("timestamp"))
            response = _response(call, entry.get("result"))
            record_result(out, call, entry["status"], response, entry.get("resultDisplay"))


def _call(entry: Json, spare_id: str) -> ToolCall:
    name = as_text(entry.get("name")) or "unknown"
    call = tool_call(as_text(entry.get("id")) or spare_id, name, entry.get("args"))
    if mcp := _MCP_NAME.fullmatch(name):
        call.kind, call.mcp_server, call.mcp_tool = "mcp", mcp[1], mcp[2]
    return call


def _response(call: ToolCall, result: object) -> object:
    """A result may hold the responses to the other calls of its turn as well."""
    responses = [found for p in parts_of(result) if (found := as_object(p.get("functionResponse")))]
    own = [response for response in responses if response.get("id") == call.id] or responses
    return own[0].get("response") if own else {"output": said(result)}
