"""Marks the words of a search in HTML, even where a match runs across tags."""

import re
from collections.abc import Sequence
from html import escape, unescape
from itertools import accumulate, islice
from typing import Any

_TAG = re.compile(r"(<[^>]*>)")
_MAX_MARKS = 300
"""How many matches of each term are marked in one text."""


def marked(html: str, patterns: Sequence[Any]) -> str:
    """Put `<mark>` around each match. Every `<` and `>` in the HTML must belong to a tag."""
    pieces = _TAG.split(html)
    texts = [unescape(piece).encode() for piece in pieces[::2]]
    whole = b"".join(texts)
    is_marked = bytearray(len(whole))
    for pattern in patterns:
        spans = (found.span() for found in pattern.finditer(whole) if found.end() > found.start())
        for start, end in islice(spans, _MAX_MARKS):
            is_marked[start:end] = b"\1" * (end - start)
    starts = accumulate(map(len, texts), initial=0)
    for at, (text, start) in enumerate(zip(texts, starts, strict=False)):
        flags = is_marked[start : start + len(text)]
        if 1 in flags and text.strip():
            runs = re.finditer(b"\0+|\1+", flags)
            pieces[2 * at] = "".join(_run(text[slice(*r.span())], r[0][0]) for r in runs)
    return "".join(pieces)


def hides_a_match(html: str, source: str, patterns: Sequence[Any]) -> bool:
    """Return whether a term is in the source but not in what the HTML shows, as in an address."""
    shown = unescape(_TAG.sub("", html)).encode()
    return any(each.search(source.encode()) and not each.search(shown) for each in patterns)


def _run(text: bytes, is_marked: int) -> str:
    html = escape(text.decode(errors="replace"))
    return f"<mark>{html}</mark>" if is_marked else html
