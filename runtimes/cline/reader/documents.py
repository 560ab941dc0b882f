"""Load JSON files that Cline rewrites in place, and that may therefore be cut off anywhere."""

import os
import re
from datetime import datetime
from typing import Any, NamedTuple

from ....core import log
from ....core.model.decoding import LENIENT, Json, decode, valid_json
from ....core.model.times import parse_timestamp
from ...base.documents import read_start, read_whole
from ...base.reader import NotUtf8

_GAP = re.compile(r"[\s,:\0]*")
_TIME = re.compile(rb'"ts":\s*(\d{13})\b')
_TAIL = 1 << 16


class Document(NamedTuple):
    """A file's value, and whether all of the file was valid."""

    value: Any
    is_whole: bool


def load(path: str, limit: int = -1) -> Document:
    """Return the file's value, or as much of its start as is valid."""
    data = read_whole(path) if limit < 0 else read_start(path, limit)
    try:
        return Document(decode(data.strip(b"\0")), True)
    except (ValueError, RecursionError):
        start = _readable_start(data.decode("utf-8-sig", "replace"), 0)
    try:
        return Document(decode(valid_json(start)), False)
    except RecursionError:
        return Document(None, False)


def load_companion(path: str, limit: int = -1) -> Document:
    """Load a file that a session can do without. Its value is None if it cannot be read."""
    try:
        return load(path, limit) if os.path.isfile(path) else Document(None, True)
    except NotUtf8:
        raise
    except OSError as error:
        log.debug("skipped %s: %s", path, type(error).__name__)
        return Document(None, False)


def last_time(path: str, size: int) -> datetime | None:
    """Return the last `ts` value near the end of the file."""
    with open(path, "rb") as file:
        file.seek(max(size - _TAIL, 0))
        times = _TIME.findall(file.read(_TAIL))
    return parse_timestamp(int(times[-1])) if times else None


def _readable_start(text: str, at: int) -> Json | list[Any] | None:
    """Decode the start of a document that is cut off.

    Return an array's whole items, or an object's whole members and the start of an array in it.
    """
    at = _after_gap(text, at)
    if not text.startswith(("[", "{"), at):
        return None
    values, end = _whole_values(text, at + 1)
    if text[at] == "[":
        return values
    if len(values) % 2:
        values.append(_whole_values(text, end + 1)[0] if text.startswith("[", end) else None)
    return dict(zip(map(str, values[::2]), values[1::2], strict=True))


def _whole_values(text: str, at: int) -> tuple[list[Any], int]:
    """Decode values from `at` on until one fails. Return them, and the offset reached."""
    values: list[Any] = []
    while True:
        at = _after_gap(text, at)
        try:
            value, at = LENIENT.raw_decode(text, at)
        except (ValueError, RecursionError):
            return values, at
        values.append(value)


def _after_gap(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at
