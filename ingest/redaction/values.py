"""Read the value that follows a label or a flag, up to its closing quote or its separator."""

import re
from functools import cache
from typing import NamedTuple

from ...core.regex import lazy_regex

_OPENING = lazy_regex(rb"""(?:[bruNL@]|\[\]byte\(|\[(?=\\*"))?(\\{0,7})(\"\"\"|'''|["'`])|\*\*""")
_SCHEME = lazy_regex(rb"(?i)(?:bearer|basic|token|digest|negotiate|api-?key|bot|ssws|ntlm) +(?=\S)")
_BARE = lazy_regex(rb"""(?:[^\s"'`\\\x00]|\\(?!\\{0,7}(?:[nrt"'`\s]|$)))*""")
_SEPARATOR = lazy_regex(rb"[;|&,](?:$|[;|&]|[\w./-]+[=:])|</|[)\]}\\,;]+$")
_SEPARATOR_OUTSIDE_URLS = lazy_regex(rb"[;|,](?:$|[;|&]|[\w./-]+[=:])|&+$|</|[)\]}\\,;]+$")
_NEXT_COMMAND = lazy_regex(rb"[;|&][\w./-]+$")


class Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool = False
    has_scheme: bool = False
    """Whether a word such as `Bearer` came before it."""


def read_value(text: bytes, at: int, limit: int, *, keeps_ampersands: bool) -> Value:
    """Return the value that starts at `at`, reading no further than `limit`.

    An `&` ends a value in a URL, but can be a part of one in an environment variable or in YAML.
    """
    opening = _OPENING.match(text, at, limit)
    start = opening.end() if opening else at
    scheme = _SCHEME.match(text, start, limit)
    start = scheme.end() if scheme else start
    if opening and (end := _closing_quote(text, opening, start, limit)) >= 0:
        return Value(start, end, True, bool(scheme))
    end = bare.end() if (bare := _BARE.match(text, start, limit)) else start
    separator = (_SEPARATOR_OUTSIDE_URLS if keeps_ampersands else _SEPARATOR).search(
        text, start, end
    )
    if not separator and text[end : end + 1] == b" ":
        separator = _NEXT_COMMAND.search(text, start, end)
    return Value(start, separator.start() if separator else end, False, bool(scheme))


def _closing_quote(text: bytes, opening: re.Match[bytes], start: int, limit: int) -> int:
    """Return where the quote closes on the same line, or -1."""
    closed = _up_to_quote(opening[1] or b"", opening[2] or b"**").match(text, start, limit)
    return closed.end(1) if closed else -1


@cache
def _up_to_quote(escapes: bytes, quote: bytes) -> re.Pattern[bytes]:
    inside = rb"[^\n\\]|\\+[^\n\\n]" if escapes else rb"[^\n\\]|\\."
    return re.compile(rb"((?:%s)*?)%s" % (inside, re.escape(escapes + quote)))
