"""Quotes text in Markdown, so that nothing in a transcript can pass for a part of the brief."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from ...core.model.text import one_line, printable

CUT = " […]"

T = TypeVar("T")

_BACKTICKS = re.compile("`+")
_OUR_MARKS = re.compile(r"beacon-(?=handoff\s+from=|brief\s)")


def fenced(text: str) -> str:
    """Return the text as a code block, with a fence longer than any inside it."""
    text = printable(text).strip("\n")
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def code(text: str, length: int = 200) -> str:
    """Return the text as a code span of one line."""
    flat = head(one_line(text[: length * 8]), length)
    ticks = "`" * (_longest_run(flat) + 1)
    padding = " " if "`" in flat or not flat else ""
    return f"{ticks}{padding}{flat}{padding}{ticks}"


def head(text: str, length: int) -> str:
    """Shorten the text to `length` by cutting its end."""
    return text if len(text) <= length else text[: max(length - len(CUT), 0)] + CUT


def both_ends(text: str, length: int) -> str:
    """Shorten the text to `length` by cutting its middle."""
    half = max(length - len(CUT) - 1, 2) // 2
    return text if len(text) <= length else f"{text[:half]}{CUT} {text[-half:]}"


def stamp(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def without_markers(text: str) -> str:
    """Alter any marker or brief id in the text, so that pasting it cannot forge a link."""
    return _OUR_MARKS.sub("quoted-", text)


def _longest_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0


def last(items: Sequence[T], count: int) -> Sequence[T]:
    return items[-count:] if count else []


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def left_out(count: int, noun: str) -> list[str]:
    return [f"Left out: {plural(count, noun)}."] if count > 0 else []
