"""How much text is kept."""

from collections.abc import Callable
from typing import cast

import msgspec

from ..core.model.decoding import Json

LONG = 64 * 1024
SHORT = 4 * 1024
_GAP = "\n...[truncated]...\n"
_STEP, _MAX_STEPS = 16, 32

Redact = Callable[[str], str]


def fits(text: str, limit: int) -> bool:
    return len(text) <= limit // 4 or (len(text) <= limit and len(text.encode()) <= limit)


def truncate(text: str, limit: int) -> str:
    """At most `limit` bytes of the head and the tail: a test run's verdict is at its end."""
    if fits(text, limit):
        return text
    half = (limit - len(_GAP)) // 2
    head, tail = text[:half].encode()[:half], text[-half:].encode()[-half:]
    return f"{head.decode(errors='ignore')}{_GAP}{tail.decode(errors='ignore')}"


def truncate_cleanly(text: str, limit: int, redact: Redact) -> str:
    """Cut a redacted text where that leaves no stump, such as `token=[RE`, to be redacted anew."""
    if fits(text, limit):
        return text
    tries = (truncate(text, limit - step * _STEP) for step in range(_MAX_STEPS))
    return next((kept for kept in tries if redact(kept) == kept), None) or truncate(text, limit)


def truncate_json(members: Json, room: int, redact: Redact) -> Json:
    """Each text cut short, and no more members than `room` bytes hold."""
    kept: Json = {}
    for name, value in members.items():
        if isinstance(value, dict) and room > SHORT:
            value = truncate_json(cast(Json, value), room // 2, redact)
        elif isinstance(value, str):
            value = truncate_cleanly(value, SHORT, redact)
        elif len(encoded := msgspec.json.encode(value)) > SHORT:
            value = truncate_cleanly(encoded.decode(), SHORT, redact)
        if (size := len(msgspec.json.encode({name: value}))) <= room:
            kept[name], room = value, room - size
    return kept
