"""Replace the secrets in texts and in JSON values."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, cast

import msgspec

from ...core.config.patterns import compile_patterns
from ...core.config.settings import Capture, load_config
from ...core.model.event import REDACTED
from ...core.model.text import printable
from .finding import Span, find_secrets, has_cue
from .judging import is_worth_erasing_elsewhere

_MAX_REPEATS = 200
_MAX_PASSES = 4
_MAX_CACHED_LENGTH = 512
_MAX_REMEMBERED_LENGTH = 1 << 16
_ESCAPE, _NULL = 0x1B, 0
_MAX_SCHEME = len(' "Negotiate ')
_MARK = REDACTED.encode()
_NAME_FIELDS = ("name", "key", "parameterkey")
_VALUE_FIELDS = ("value", "parametervalue")


class Redactor:
    """The built-in secret patterns and the user's own, compiled."""

    def __init__(self, user_patterns: Sequence[str] = (), allowed: Sequence[str] = ()) -> None:
        self._user_patterns = compile_patterns(user_patterns, "redact_patterns")
        self._allowed = compile_patterns(allowed, "redact_allow")
        # Every record of an OTLP request repeats the attributes of its sender.
        self._redact_member_cached = lru_cache(1024)(self._redact_member)
        # A call's result repeats its command, and a runtime may report one output twice.
        self._find_cached = lru_cache(128)(find_secrets)

    @classmethod
    def configured(cls, capture: Capture | None = None) -> "Redactor":
        """Return a redactor with the patterns of these settings, or else of the user's config."""
        capture = capture or load_config().capture
        return cls(capture.redact_patterns, capture.redact_allow)

    def may_hold_secret(self, text: str) -> bool:
        """Return False if the text is surely clean, as most is."""
        encoded = text.encode()
        if has_cue(encoded) or _without_codes(text, encoded):
            return True
        return bool(self._user_patterns) and any(
            pattern.search(encoded) for pattern in self._user_patterns
        )

    def json_may_hold_secret(self, value: object) -> bool:
        """Check all the names and strings of a JSON value at once, like `may_hold_secret`."""
        if self._user_patterns:
            return True  # A user's pattern may be anchored to the start or end of one string.
        encoded = msgspec.json.encode(value)
        # A control code may split a secret, and a value may come before its name.
        return b"\\u00" in encoded or b'alue":' in encoded or has_cue(encoded)

    def redact(self, text: str) -> str:
        return self.redact_together([text])[0] if self.may_hold_secret(text) else text

    def redact_together(self, texts: Sequence[str], known: Iterable[bytes] = ()) -> list[str]:
        """Redact several texts. A secret that is found in one, or `known`, goes from them all."""
        return self._redact_all(texts, set(known))

    def redact_json(self, value: Any, name: str = "", found: set[bytes] | None = None) -> Any:
        """Redact every string in a JSON value, and any secret that is under a credential's name.

        The secrets that should also go from the rest of the event are added to `found`.
        """
        if isinstance(value, dict):
            members = cast(dict[str, Any], value)
            return {
                self.redact(key): self.redact_json(member, _name_of(key, members), found)
                for key, member in members.items()
            }
        if isinstance(value, list):
            return [self.redact_json(member, name, found) for member in cast(list[Any], value)]
        if type(value) is int and self._is_named_secret(name, b"%d" % value):
            return REDACTED
        if not isinstance(value, str):
            return value
        is_short = len(name) + len(value) <= _MAX_CACHED_LENGTH
        redact = self._redact_member_cached if is_short else self._redact_member
        clean, secrets = redact(name, value)
        if found is not None:
            found |= secrets
        return clean

    def _redact_member(self, name: str, value: str) -> tuple[str, set[bytes]]:
        """Return a string of a JSON value without its secrets, and those secrets."""
        secrets: set[bytes] = set()
        clean = self._redact_all([value], secrets)[0] if self.may_hold_secret(value) else value
        if clean == value and self._is_named_secret(name, msgspec.json.encode(value)):
            clean = REDACTED
            if is_worth_erasing_elsewhere(value):
                secrets.add(value.encode())
        return clean, secrets

    def _is_named_secret(self, name: str, encoded: bytes) -> bool:
        """Judge a member of a JSON object as it would be judged in the text of the JSON."""
        label = b'"%s":' % name.encode()
        if not has_cue(label + encoded[:64]):
            return False
        text = label + encoded
        spans = self._not_allowed(text, find_secrets(text))
        return any(s.start < len(label) + _MAX_SCHEME and s.end >= len(text) - 1 for s in spans)

    def _redact_all(self, texts: Sequence[str], secrets: set[bytes]) -> list[str]:
        cleaned = list(texts)
        # `[REDACTED]` ends a word, which can uncover a secret that was joined to the last.
        for _ in range(_MAX_PASSES):
            before, cleaned = cleaned, self._one_pass(cleaned, secrets)
            if cleaned == before:
                break
        return cleaned

    def _one_pass(self, texts: Sequence[str], secrets: set[bytes]) -> list[str]:
        encoded = [_without_codes(text, plain := text.encode()) or plain for text in texts]
        found = [self._secrets_in(text) for text in encoded]
        if not (any(found) or secrets or self._user_patterns):
            return list(texts)
        for text, spans in zip(encoded, found, strict=True):
            values = {text[start:end] for start, end in spans}
            secrets.update(
                v for v in values if is_worth_erasing_elsewhere(v[:256].decode("latin1"))
            )
        repeated = sorted(secrets, key=lambda secret: (-len(secret), secret))[:_MAX_REPEATS]
        cleaned: list[str] = []
        for text, spans in zip(encoded, found, strict=True):
            copies = [span for secret in repeated for span in _copies(secret, text)]
            others = self._not_allowed(text, copies + _matches(self._user_patterns, text))
            cleaned.append(_replace(text, spans + others).decode(errors="replace"))
        return cleaned

    def _secrets_in(self, text: bytes) -> list[Span]:
        find = self._find_cached if len(text) <= _MAX_REMEMBERED_LENGTH else find_secrets
        return self._not_allowed(text, find(text))

    def _not_allowed(self, text: bytes, spans: list[Span]) -> list[Span]:
        """Return the spans that do not lie wholly inside a match of `redact_allow`."""
        if not (spans and self._allowed):
            return spans
        allowed = sorted(_matches(self._allowed, text))
        starts = [span.start for span in allowed]
        reach = [0, *accumulate((span.end for span in allowed), max)]
        return [span for span in spans if reach[bisect_right(starts, span.start)] < span.end]


def _name_of(key: str, members: dict[str, Any]) -> str:
    """Return a member's name. In `{"name": "TOKEN", "value": "…"}`, the value's name is TOKEN."""
    if key.lower() not in _VALUE_FIELDS:
        return key
    names = (member for field, member in members.items() if field.lower() in _NAME_FIELDS)
    return next((name for name in names if isinstance(name, str)), key)


def _without_codes(text: str, encoded: bytes) -> bytes | None:
    """Return the text without colour codes, such as grep's, if they may split a secret in it."""
    # Looking for a zero takes many times longer in a string that is not ASCII than in its bytes.
    if _ESCAPE not in encoded and _NULL not in encoded:
        return None
    plain = printable(text).encode()
    return plain if find_secrets(plain) else None


def _matches(patterns: Sequence[Any], text: bytes) -> list[Span]:
    spans = (Span(*found.span()) for pattern in patterns for found in pattern.finditer(text))
    return [span for span in spans if span.end > span.start]


def _copies(part: bytes, text: bytes) -> Iterator[Span]:
    end = 0
    while (start := text.find(part, end)) >= 0:
        yield Span(start, end := start + len(part))


def _replace(text: bytes, spans: list[Span]) -> bytes:
    if not spans:
        return text
    pieces: list[bytes] = []
    done = 0
    # A span that runs into an earlier redaction joins it, so that a second pass changes nothing.
    for start, end in sorted([*spans, *_copies(_MARK, text)]):
        if start >= done:
            pieces += [text[done:start], _MARK]
        done = max(done, end)
    return b"".join([*pieces, text[done:]])
