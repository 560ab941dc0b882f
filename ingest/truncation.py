"""Shorten long text to the size that the store keeps."""

from collections.abc import Callable
from typing import cast

import msgspec

from ..core.model.decoding import Json

LONG = 64 * 1024
SHORT = 4 * 1024
GAP = "\n...[truncated]...\n"
_STEP, _MAX_STEPS = 16, 32

Redact = Callable[[str], str]


def fits(text: str, limit: int) -> bool:
    """Return whether the text takes at most `limit` bytes in UTF-8."""
    return len(text) <= limit // 4 or (len(text) <= limit and len(text.encode()) <= limit)


def truncate(text: str, limit: int) -> str:
    """Return at most `limit` bytes, from the text's start and its end.

    The end is kept because that is where a test run's verdict is.
    """
    if fits(text, limit):
        return text
    half = (limit - len(GAP)) // 2
    head, tail = text[:half].encode()[:half], text[-half:].encode()[-half:]
    return f"{head.decode(errors='ignore')}{GAP}{tail.decode(errors='ignore')}"


def truncate_cleanly(text: str, limit: int, redact: Redact) -> str:
    """Truncate a redacted text so that redacting it again changes nothing.

    A cut in the wrong place leaves a fragment, such as `token=[RE`, that looks like a new secret.
    """
    if fits(text, limit):
        return text
    tries = (truncate(text, limit - step * _STEP) for step in range(_MAX_STEPS))
    return next((kept for kept in tries if redact(kept) == kept), None) or truncate(text, limit)


def truncate_json(members: Json, room: int, redact: Redact) -> Json:
    """Truncate each value, and keep only as many members as fit in `room` bytes."""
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
