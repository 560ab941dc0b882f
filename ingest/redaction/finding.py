"""Run the built-in patterns over a text, in time that grows only with its length."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import re2  # pyright: ignore[reportMissingTypeStubs]

from .judging import is_ordinary_word, is_secret
from .labels import kind_of_label
from .patterns import PATTERNS
from .patterns.pattern import Kind, Pattern, Setting
from .values import Value, read_value

_RE2: Any = re2
_MAX_JUDGED = 128
"""A value is judged by this many bytes, so that labels inside it do not make the work quadratic."""
_MAX_NAME = 64
_MAX_PREFIX = 20
_REVERSED_NAME = re.compile(rb"(?:(?![nrt]\\)[\w.-])*")
_SETTING_SIGN = re.compile(rb"=|: +|: *[|>].*", re.DOTALL)
_WORD_AND_NEXT = re.compile(rb"[a-z]+ ([a-z]+) ")
_NEXT_VARIABLE = re.compile(rb" [A-Z]+_[A-Z_]+=")
_LINE_END = re.compile(rb" *(?:$|[\r\n]|\\+[rn]| #)")
_LINE_START = re.compile(rb"(?:^|\n|\\n|\\t|\t|\x92|  )[ +-]*$")


class Span(NamedTuple):
    start: int
    end: int


def has_cue(text: bytes) -> bool:
    """Return False if no built-in pattern can match. This takes one pass over the text."""
    return bool(_cues().Match(text))


def find_secrets(text: bytes) -> list[Span]:
    """Return the spans of the secrets in the text. They may overlap."""
    spans: list[Span] = []
    after_prefix: dict[int, int] = {}
    cued: list[int] = _cues().Match(text) or []
    for index in cued:
        pattern = PATTERNS[index]
        found = list(spans_of(pattern, text))
        spans += found
        if pattern.kind is Kind.PREFIXED:
            after_prefix.update((end, start) for start, end in found)
    # A label's value that is just a prefixed key keeps the prefix.
    return [s for s in spans if not 0 < after_prefix.get(s.end, 0) - s.start <= _MAX_PREFIX]


def spans_of(pattern: Pattern, text: bytes) -> Iterator[Span]:
    """Yield the span of each secret that one pattern finds."""
    regex, at = _compiled(pattern.regex), 0
    while found := regex.search(text, at):
        start, end = _last_group(found, regex.groups)
        label = _whole_name(text, *found.span(1)) if pattern.kind is Kind.LABELLED else None
        if secret := _secret_at(pattern, text, label, Span(start, end)):
            yield secret
            end = secret.end
        at = max(end, found.start() + 1)


def _last_group(found: Any, count: int) -> tuple[int, int]:
    """Return the span of the last group that took part in the match."""
    while (span := found.span(count))[0] < 0:
        count -= 1
    return span


def _secret_at(pattern: Pattern, text: bytes, label: Span | None, group: Span) -> Span | None:
    name = text[label.start : label.end].decode("latin-1") if label else ""
    kind = kind_of_label(name) if label else pattern.kind
    if kind is None:
        return None
    if group.end > group.start:
        judged = text[group.start : min(group.end, group.start + _MAX_JUDGED)]
        return group if is_secret(judged.decode(errors="replace"), kind, pattern.setting) else None
    sign = text[label.end : group.start] if label else b""
    outside_url = name.isupper() or sign.startswith(b":")
    value = read_value(text, group.start, group.start + _MAX_JUDGED, keeps_ampersands=outside_url)
    if label and _NEXT_VARIABLE.match(text, value.start - 1, value.end):
        return None  # As in `OLD_TOKEN= NEW_TOKEN=…`.
    setting = pattern.setting
    if setting is Setting.CODE and label and _is_literal(text, label, sign, value):
        setting = Setting.DATA
    elif setting is Setting.DATA and _is_in_a_sentence(text, value):
        setting = Setting.PROSE
    if value.has_scheme:
        kind = Kind.TOKEN
    elif name.lower() == "pass" and _is_a_verdict(name, sign, text[group.start : value.start]):
        return None
    judged = text[value.start : value.end].decode(errors="replace")
    if setting is Setting.PROSE and not value.is_quoted:
        judged = judged.rstrip(".:?")
    if not is_secret(judged, kind, setting):
        return None
    whole = read_value(text, group.start, len(text), keeps_ampersands=outside_url)
    if setting is Setting.PROSE and not whole.is_quoted:
        return Span(whole.start, whole.start + len(text[whole.start : whole.end].rstrip(b".:?")))
    return Span(whole.start, whole.end) if whole.end > whole.start else None


def _is_a_verdict(name: str, sign: bytes, quote: bytes) -> bool:
    """Tell `PASS: TestLogin2` and Markdown's "checks pass: `lint`" from a short `password`."""
    return quote == b"`" or b"|" in sign or not (quote or name == "pass" or sign == b"=")


def _whole_name(text: bytes, start: int, end: int) -> Span:
    """Extend the end of a name back to its start."""
    before = _REVERSED_NAME.match(text[max(0, start - _MAX_NAME) : start][::-1])
    return Span(start - (before.end() if before else 0), min(end, start + _MAX_NAME))


def _is_literal(text: bytes, label: Span, sign: bytes, value: Value) -> bool:
    """Return whether an assigned value is text as it stands, and cannot be an identifier."""
    if value.is_quoted:
        return not text.endswith((b"? '", b'? "'), 0, label.start)  # It is one arm of `a ? b : c`.
    name, written = text[label.start : label.end], text[value.start : value.end]
    if name.isupper() and sign == b"=":
        return True
    # A line of a file of settings has one name and one plain value.
    return bool(
        written.isalnum()
        and (name.isupper() or (written.islower() and not name.istitle()))
        and _SETTING_SIGN.fullmatch(sign)
        and _LINE_END.match(text[value.end : value.end + 16])
        and _LINE_START.search(text[max(0, label.start - 16) : label.start])
    )


def _is_in_a_sentence(text: bytes, value: Value) -> bool:
    """Return whether a plain word is followed by prose, as in "--password needs a value"."""
    found = _WORD_AND_NEXT.match(text[value.start : value.end + 16])
    return bool(found and not value.is_quoted and is_ordinary_word(found[1].decode()))


def _options() -> Any:
    options = _RE2.Options()
    # Matching bytes is enough for these patterns, and keeps the automaton small.
    options.encoding = _RE2.Options.Encoding.LATIN1
    # With less, RE2 keeps discarding the states that it builds for the cues.
    options.max_mem = 32 << 20
    return options


@cache
def _cues() -> Any:
    cues = _RE2.Set.SearchSet(_options())
    for pattern in PATTERNS:
        cues.Add((pattern.cue or pattern.regex).encode())
    cues.Compile()
    return cues


@cache
def _compiled(regex: str) -> Any:
    return _RE2.compile(regex.encode(), _options())
