"""Decodes JSON that other programs wrote, which may be broken or have unexpected types."""

import json
import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
Json = dict[str, Any]


class Malformed(ValueError):
    """A record lacks something that its type requires. A reader raises this to skip the record."""


BAD_DATA = (Malformed, msgspec.DecodeError, json.JSONDecodeError, RecursionError)
"""The exceptions that a bad record causes. Any other one is a bug in Beacon."""

SHAPE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""The exceptions that a record of an unexpected shape can raise in the code that reads it."""

_ANY = msgspec.json.Decoder()


def decode(data: bytes | msgspec.Raw | str, decoder: msgspec.json.Decoder[T] = _ANY) -> T:
    """Decode quickly, and fall back on repairing broken UTF-8 and half surrogate pairs."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except ValueError:
        text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
        return decoder.decode(valid_json(LENIENT.decode(text)))


LENIENT = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    # Python refuses to convert an integer that is too long. It can be set to as few as 640 digits.
    parse_int=lambda digits: int(digits) if len(digits) <= 640 else None,
)


def valid_json(value: object) -> bytes:
    """Encode `value` as JSON that any decoder accepts, by replacing half surrogate pairs."""
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)).encode()


def as_object(value: object) -> Json:
    """Return a JSON object, even one that is written inside a string, or else an empty one."""
    if isinstance(value, dict):
        return value  # pyright: ignore[reportUnknownVariableType]
    try:
        return decode(value) if isinstance(value, str) and value.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []  # pyright: ignore[reportUnknownVariableType]


def as_text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def required_text(value: object) -> str:
    """Return an id or a name that the record cannot do without."""
    if not (text := as_text(value)):
        raise Malformed("an id or a name is missing")
    return text


def as_dollars(value: object) -> float | None:
    """Return a cost that a runtime recorded. Runtimes write 0 when they know no price."""
    if value is None:
        return None
    try:
        dollars = float(value) if isinstance(value, int | float | str) else 0
    except (ValueError, OverflowError):
        return None
    return dollars if 0 < dollars < 1e9 else None


def as_int(value: object) -> int | None:
    """Return a whole number, however it is spelled, or None if sums of it could overflow."""
    if type(value) is int:
        return value if -(2**48) < value < 2**48 else None
    if value is None or not isinstance(value, float | str):
        return None
    try:
        return as_int(int(float(value)))
    except (ValueError, OverflowError):
        return None


def text_of(content: object) -> str:
    """Return the text of a string, or of a list of content blocks."""
    if isinstance(content, str):
        return content
    texts: list[str] = []
    for block in as_list(content):
        text = block if isinstance(block, str) else as_object(block).get("text")
        if text and isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)
