"""A good prompt to put after whatever the fuzzer made. It must still be read."""

import json

CANARY = "The canary sings"
_AT = {"timestamp": "9999-12-31T23:59:59.999999Z"}
_SAID = {"role": "user", "content": CANARY}
_CODEX = {**_AT, "type": "event_msg", "ordinal": 2**48}
_TURN = "ffffffff-ffff-7fff-ffff-ffffffffffff"
_ITEM = {"type": "UserMessage", "id": "canary", "content": CANARY}

_LINES = {
    "claude": [{"type": "user", "uuid": "canary", "message": _SAID}],
    "codex": [
        {**_CODEX, "payload": {"type": "task_started", "turn_id": _TURN}},
        {**_CODEX, "payload": {"type": "item_completed", "item": _ITEM}},
    ],
    "copilot": [{"type": "user.message", "id": "canary", "data": {"content": CANARY}}],
    "cursor": [{"role": "user", "message": _SAID}],
    "gemini": [{"id": "canary", "type": "user", "content": CANARY}],
    "pi": [{**_AT, "type": "message", "id": "canary", "message": _SAID}],
    "qwen": [{**_AT, "type": "user", "uuid": "canary", "message": {"parts": [{"text": CANARY}]}}],
}
_ROWS = {
    "sessions": {"id": "canary"},
    "messages": {"id": 10**9, "session_id": "canary", **_SAID},
    "session": {"id": "canary"},
    "session_message": {
        "id": "canary",
        "session_id": "canary",
        "type": "user",
        "data": {"text": CANARY},
    },
}


def canary_for(runtime, name, content):
    """Nothing for a file that is one document, or that is not in UTF-8."""
    file, _, table = name.partition("#")
    if table in _ROWS:
        records = [_ROWS[table]]
    elif file.endswith((".jsonl", ".zst")) and "index" not in file and _is_utf8(content):
        records = _LINES[runtime]
    else:
        return b""
    return b"\n" + "".join(f"{json.dumps(record)}\n" for record in records).encode()


def _is_utf8(content):
    return not content.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" not in content[:4]
