"""Anthropic's Messages API, streamed."""

import json
from dataclasses import dataclass

from tests.live.rig.script import Call, text_of

PATH = "/v1/messages"
USAGE = {
    "input_tokens": 50,
    "cache_creation_input_tokens": 300,
    "cache_read_input_tokens": 12000,
    "output_tokens": 100,
}


@dataclass(frozen=True)
class Filled:
    """A part of a reply that says nothing, and reports a context of this many tokens."""

    tokens: int


@dataclass(frozen=True)
class Billed:
    """A part of a reply that says nothing, and adds these fields to the reply's usage."""

    usage: dict


def is_side_request(request):
    return not request.get("tools")


def conversation(request):
    # Claude Code passes on a prompt typed while it was busy inside a system message.
    return [
        ("assistant" if message["role"] == "assistant" else "user", text_of(message["content"]))
        for message in request["messages"]
    ]


def events(request, reply, serial):
    usage = _usage(reply)
    reply = [part for part in reply if not isinstance(part, Filled | Billed)]
    message = {
        "id": f"msg_{serial:06}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "usage": {**usage, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    for index, part in enumerate(reply):
        block, delta = _block(part, f"toolu_{serial:06}_{index}")
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "tool_use" if any(isinstance(part, Call) for part in reply) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _usage(reply):
    uncached = USAGE["input_tokens"] + USAGE["cache_creation_input_tokens"]
    for part in reply:
        if isinstance(part, Filled):
            return {**USAGE, "cache_read_input_tokens": part.tokens - uncached}
        if isinstance(part, Billed):
            return USAGE | part.usage
    return USAGE


def _block(part, call_id):
    if isinstance(part, Call):
        return (
            {"type": "tool_use", "id": call_id, "name": part.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)},
        )
    return {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
