"""OpenAI's Chat Completions API, streamed."""

import json

from tests.live.rig.script import Call, text_of

PATH = "/v1/chat/completions"
USAGE = {
    "prompt_tokens": 1000,
    "prompt_tokens_details": {"cached_tokens": 200},
    "completion_tokens": 30,
    "completion_tokens_details": {"reasoning_tokens": 5},
    "total_tokens": 1030,
}


def is_side_request(request):
    return not request.get("tools")


def conversation(request):
    return [(message["role"], text_of(message.get("content"))) for message in request["messages"]]


def events(request, reply, serial):
    chunk = {
        "id": f"chatcmpl-{serial:06}",
        "object": "chat.completion.chunk",
        "model": request["model"],
    }
    delta = {"role": "assistant"}
    if text := "".join(part for part in reply if not isinstance(part, Call)):
        delta["content"] = text
    if calls := [part for part in reply if isinstance(part, Call)]:
        delta["tool_calls"] = [_call(call, index, serial) for index, call in enumerate(calls)]
    finish_reason = "tool_calls" if calls else "stop"
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}
    yield {**chunk, "choices": [], "usage": USAGE}


def _call(call, index, serial):
    function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
    call_id = f"call_{serial:06}_{index}"
    return {"index": index, "id": call_id, "type": "function", "function": function}
