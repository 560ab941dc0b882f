"""Formats text for display, and makes untrusted text safe for a terminal."""

import re
from datetime import datetime

import msgspec

from .times import iso

# Escape sequences go whole, so that their parameters are not left behind as litter.
_SEQUENCES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Remove everything that a terminal would obey, except tabs and newlines."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(f"{_SEQUENCES}|{_CONTROLS}", "", text)


def one_line(text: str, max_width: int | None = None) -> str:
    """Return the text as one printable line, cut to at most `max_width` characters."""
    flat = " ".join(printable(text.replace("\r", " ")).split())
    return flat if max_width is None or len(flat) <= max_width else f"{flat[: max_width - 1]}…"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "price unknown"
    return f"${dollars:,.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def known_cost(dollars: float | None, is_partial: bool) -> str:
    """Format the cost of the calls that have a price. `is_partial` says that others have none."""
    if not is_partial:
        return money(dollars)
    return f"at least {money(dollars)}" if dollars else money(None)


def to_json(value: object, indent: int | None = None) -> str:
    """Return JSON that is also safe on a terminal, with every control character escaped."""
    import json

    text = json.dumps(value, ensure_ascii=False, default=_encodable)
    if indent:
        # With an indent of its own, `json` falls back on an encoder that is ten times slower.
        text = msgspec.json.format(text.encode(errors="backslashreplace"), indent=indent).decode()
    return re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", text)


def _encodable(value: object) -> object:
    """Convert a value that `json` cannot encode to one that it can."""
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return iso(value) if isinstance(value, datetime) else str(value)
