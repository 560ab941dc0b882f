"""Replace secrets with `[REDACTED]`, in time that grows only with the length of the text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

import msgspec
import re2  # pyright: ignore[reportMissingTypeStubs]

from ..core.config.patterns import compile_patterns
from ..core.config.settings import load_config
from ..core.model.event import REDACTED
from ..core.model.text import printable
from . import secret_patterns

_SHORTEST_REPEAT = 8
_MAX_REPEATS = 200
_MAX_PASSES = 3
_MAX_PREFIX_LENGTH = len("github_pat_")
_MAX_EXAMINED_LENGTH = 8192
_RE2: Any = re2
_CREDENTIAL_NAME = re.compile(secret_patterns.CREDENTIAL_NAME)
_NOT_A_SECRET = re.compile(
    rb"\$[({]|\$[A-Z_]+\b|\$[a-z_]+$|\{\{|[-:]-|[\[{(|<>:&]+$|[\w.-]{0,12}\[REDACTED\]?$"
    rb"|(?i:true|false|null|none|nil|undefined|str|string|bytes|int|bool|any)\W*$"
)
_REDACTION = re.compile(re.escape(REDACTED).encode())
_PREFIX_AND_REDACTION = re.compile(rb"(?s).{0,%d}%s\\*" % (_MAX_PREFIX_LENGTH, _REDACTION.pattern))
"""This matches what an earlier pass left of a secret, perhaps before an escape."""
_CODE = re.compile(rb"[A-Za-z_][\w.]*[(\[]|await$|new$")
_VALUE_END = re.compile(rb"[;|&,](?:$|[;|&]|[\w./-]+[=:])|\\[nr]|[)\]}\\,;]+$")
_NEXT_COMMAND = re.compile(rb"[;|&][\w./-]+$")

Span = tuple[int, int]


class Redactor:
    """The built-in secret patterns and the user's own, compiled."""

    def __init__(self, user_patterns: Sequence[str] = ()) -> None:
        self._user_patterns = compile_patterns(user_patterns)
        options = _RE2.Options()
        # Every pattern is ASCII, so matching bytes is enough, and keeps the automaton small.
        options.encoding = _RE2.Options.Encoding.LATIN1
        self._sources = [
            *secret_patterns.LABELLED,
            *secret_patterns.PREFIXED,
            *secret_patterns.OTHERS,
        ]
        self._options = options
        self._pattern_set = _RE2.Set.SearchSet(options)
        for source in self._sources:
            self._pattern_set.Add(source.encode())
        self._pattern_set.Compile()

    @classmethod
    def configured(cls) -> "Redactor":
        """Return a redactor with the patterns of the user's config."""
        return cls(load_config().capture.redact_patterns)

    def may_hold_secret(self, text: str) -> bool:
        """Return False if the text is surely clean, as nearly all is.

        One pass over the text checks all the built-in patterns.
        """
        encoded = text.encode()
        if self._pattern_set.Match(encoded) or self._hides_a_secret(text):
            return True
        return bool(self._user_patterns) and any(
            pattern.search(encoded) for pattern in self._user_patterns
        )

    def json_may_hold_secret(self, value: object) -> bool:
        """Check all the names and strings of a JSON value at once, like `may_hold_secret`."""
        if self._user_patterns:
            return True  # A user's pattern may be anchored to the start or end of one string.
        encoded = msgspec.json.encode(value)
        if b"\\u00" in encoded:
            return True  # A control code may split a secret.
        # The JSON shows which name each value has, and the unescaped form shows the real strings.
        strings = encoded.replace(b'\\"', b"'").replace(b'"', b"\n")
        for escape, character in (
            (b"\\\\", b"\\"),
            (b"\\n", b"\n"),
            (b"\\r", b"\r"),
            (b"\\t", b"\t"),
        ):
            strings = strings.replace(escape, character)
        return b'ookie"' in encoded.lower() or bool(
            self._pattern_set.Match(b"%s\n%s" % (encoded, strings))
        )

    def redact(self, text: str) -> str:
        return self.redact_together([text])[0] if self.may_hold_secret(text) else text

    def redact_together(self, texts: Sequence[str]) -> list[str]:
        """Redact several texts. A secret that is found in one is removed from all of them."""
        cleaned = list(texts)
        # `[REDACTED]` ends a word, which can uncover a secret that was joined to the last.
        for _ in range(_MAX_PASSES):
            before, cleaned = cleaned, self._one_pass(cleaned)
            if cleaned == before:
                break
        return cleaned

    def redact_json(self, value: Any, name: str = "") -> Any:
        """Redact every string in a JSON value, and whatever is under a credential's name."""
        if isinstance(value, dict):
            members = cast(dict[str, Any], value).items()
            return {self.redact(key): self.redact_json(member, key) for key, member in members}
        if isinstance(value, list):
            return [self.redact_json(member, name) for member in cast(list[Any], value)]
        if isinstance(value, str):
            return REDACTED if value and _CREDENTIAL_NAME.search(name) else self.redact(value)
        is_pin = (
            type(value) is int
            and _CREDENTIAL_NAME.search(name)
            and not _may_label_a_count(name.encode())
        )
        return REDACTED if is_pin else value

    def _one_pass(self, texts: Sequence[str]) -> list[str]:
        values: dict[bytes, None] = {}
        texts = [printable(text) if self._hides_a_secret(text) else text for text in texts]
        cleaned = [self._without_secrets(text.encode(), values) for text in texts]
        for value in sorted(values, key=len, reverse=True)[:_MAX_REPEATS]:
            cleaned = [text.replace(value, REDACTED.encode()) for text in cleaned]
        return [text.decode(errors="replace") for text in cleaned]

    def _hides_a_secret(self, text: str) -> bool:
        """Return whether colour codes, such as grep's, split a secret in the text."""
        if "\x1b" not in text and "\0" not in text:
            return False
        plain = printable(text).encode()
        return self._without_secrets(plain, {}) != plain

    def _without_secrets(self, text: bytes, values: dict[bytes, None]) -> bytes:
        """Return the redacted text, and add the longer secrets that it held to `values`."""
        matching: list[int] = self._pattern_set.Match(text) or []
        spans = {span for index in matching for span in self._spans(index, text)}
        # A label's value that is just a prefixed key keeps the prefix.
        prefixed = {
            end: start
            for index in matching
            if self._sources[index] in secret_patterns.PREFIXED
            for start, end in self._spans(index, text)
        }
        spans = [
            s for s in sorted(spans) if not 0 < prefixed.get(s[1], 0) - s[0] <= _MAX_PREFIX_LENGTH
        ]
        values.update(
            {text[start:end]: None for start, end in spans if end - start >= _SHORTEST_REPEAT}
        )
        pieces: list[bytes] = []
        done = 0
        for start, end in sorted([*spans, *self._user_spans(text)]):
            if start >= done:
                pieces += [text[done:start], REDACTED.encode()]
            done = max(done, end)
        return b"".join([*pieces, text[done:]])

    def _user_spans(self, text: bytes) -> list[Span]:
        """Return the spans that the user's patterns match."""
        spans = [
            found.span() for pattern in self._user_patterns for found in pattern.finditer(text)
        ]
        if not spans:
            return []
        # A match that runs into an earlier redaction joins it, so a second pass changes nothing.
        return [span for span in spans if span[1] > span[0]] + [
            found.span() for found in _REDACTION.finditer(text)
        ]

    def _spans(self, index: int, text: bytes) -> Iterator[Span]:
        """Yield the span of each secret that the built-in pattern with this index finds."""
        pattern = _RE2.compile(self._sources[index].encode(), self._options)  # RE2 caches these.
        at = 0
        while found := pattern.search(text, at):
            group = next(n for n in range(1, pattern.groups + 1) if found.start(n) >= 0)
            start, end = found.span(group)
            if index < len(secret_patterns.LABELLED):
                end = _end_of_labelled(text, found.start(), start, end, group == pattern.groups)
            if end > start and not _PREFIX_AND_REDACTION.fullmatch(text, start, end):
                yield start, end
            at = max(end, found.start() + 1)


def _end_of_labelled(text: bytes, label: int, start: int, end: int, unquoted: bool) -> int:
    """Return where the secret after a label ends, or `start` if it is code or a count."""
    if end - start > _MAX_EXAMINED_LENGTH:
        return end  # To look for more labels inside it would take quadratic time.
    if unquoted:
        followed = text[end : end + 1] == b" " and _NEXT_COMMAND.search(text, start, end)
        if separator := _VALUE_END.search(text, start, end) or followed:
            end = separator.start()
        if text[label:start].endswith((b" = ", b":= ")) and _CODE.match(text, start, end):
            return start
    value = text[start:end]
    is_count = value.isdigit() and len(value) < 10 and _may_label_a_count(text[label:start])
    return start if is_count or _NOT_A_SECRET.match(value) else end


def _may_label_a_count(label: bytes) -> bool:
    return b"token" in label.lower()
