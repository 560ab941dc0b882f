"""Google's generateContent API, streamed."""

from tests.live.rig.script import Call, text_of

MODEL = "gemini-2.5-pro"
PATH = f"/v1beta/models/{MODEL}:streamGenerateContent"
USAGE = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 200,
    "candidatesTokenCount": 25,
    "thoughtsTokenCount": 5,
    "totalTokenCount": 1030,
}


def is_side_request(request):
    return not request.get("tools")


def conversation(request):
    return [
        ("assistant" if content["role"] == "model" else "user", text_of(content["parts"]))
        for content in request["contents"]
    ]


def events(request, reply, serial):
    content = {"role": "model", "parts": [_part(part) for part in reply]}
    yield {
        "responseId": f"response_{serial:06}",
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": USAGE,
    }


def _part(part):
    if isinstance(part, Call):
        return {"functionCall": {"name": part.tool, "args": part.arguments}}
    return {"text": part}
