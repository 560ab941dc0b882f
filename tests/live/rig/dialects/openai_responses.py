"""OpenAI's Responses API, streamed."""

import json
from typing import NamedTuple

from tests.live.rig.script import Call

PATH = "/v1/responses"
USAGE = {
    "input_tokens": 7000,
    "input_tokens_details": {"cached_tokens": 5000},
    "output_tokens": 40,
    "output_tokens_details": {"reasoning_tokens": 10},
    "total_tokens": 7040,
}
CALL_TYPES = ("function_call", "custom_tool_call")


class Filled(NamedTuple):
    """A part of a reply that is not said: how many tokens the request is reported to have held."""

    tokens: int


def is_side_request(request):
    return "format" in (request.get("text") or {})


def conversation(request):
    return [(_role(item), _text(item)) for item in request["input"]]


def events(request, reply, serial):
    response = {"id": f"resp_{serial:06}", "model": request["model"]}
    yield {"type": "response.created", "response": response}
    usage = USAGE
    for index, part in enumerate(reply):
        if isinstance(part, Filled):
            total = part.tokens + USAGE["output_tokens"]
            usage = USAGE | {"input_tokens": part.tokens, "total_tokens": total}
            continue
        yield {"type": "response.output_item.done", "item": _item(part, f"{serial:06}_{index}")}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _role(item):
    return "assistant" if item.get("type") in CALL_TYPES else item.get("role", "tool")


def _text(item):
    return "\n".join(block.get("text", "") for block in item.get("content") or [])


def _item(part, suffix):
    if not isinstance(part, Call):
        content = [{"type": "output_text", "text": part}]
        return {"type": "message", "id": f"msg_{suffix}", "role": "assistant", "content": content}
    call = {"name": part.tool, "call_id": f"call_{suffix}"}
    if isinstance(part.arguments, str):
        return {"type": "custom_tool_call", **call, "input": part.arguments}
    return {"type": "function_call", **call, "arguments": json.dumps(part.arguments)}
