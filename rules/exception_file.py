"""Reads and edits the text of `exceptions.toml`.

The text is divided at its tables' headers, and each table is parsed by itself. So a mistake has a
line and spoils only its own exception, and an edit leaves the other tables exactly as they are.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from ..core.config.table import Table
from ..core.config.toml import parse_toml
from ..core.config.validation import explain
from ..core.errors import BeaconError
from ..core.model.ids import derive_id
from ..core.model.times import parse_end
from .model import RuleError

HEADER = "[[exceptions]]"
_ID_LENGTH = 8
# Strings are matched too, since a line inside one can look like a header, a key or a comment.
_TOKEN = re.compile(
    r"""^[ \t]*(?:(?P<header>\[)|(?P<comment>\#[^\n]*\n?)|(?P<key>[\w-]+)[ \t]*=)
    | '{3}.*?'{3,5} | "{3}(?:\\.|[^\\])*?"{3,5} | '[^'\n]*' | "(?:\\.|[^"\\\n])*" | \#[^\n]*""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class _Written(Table, frozen=True):
    rule: _Text
    condition: _Text
    why: _Text
    until: Any = None


class _Content(Table, frozen=True):
    exceptions: list[_Written] = []


class Entry(NamedTuple):
    """One exception, as the file gives it."""

    rule: str
    condition: str
    why: str
    until: datetime | None

    @property
    def id(self) -> str:
        """Return a short id. It is derived, so that nobody has to write one by hand."""
        return derive_id("exception", self.rule, self.condition)[:_ID_LENGTH]

    def as_table(self) -> str:
        return f"{HEADER}\n" + "".join(
            f"{key} = {_toml_value(value).as_string()}\n"
            for key, value in self._asdict().items()
            if value is not None
        )


class Section(NamedTuple):
    """The text from one header to the next, or the text before the first header."""

    origin: str
    line: int
    text: str

    def entry(self) -> Entry | None:
        """Return the section's exception, if it has one, or raise an error that names a line."""
        try:
            content = parse_toml(self.text)
        except ValueError as error:
            place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
            cause = str(error).replace(place[0], "") if place else error
            line = self.line + (int(place[1]) - 1 if place and place[1] else 0)
            raise RuleError(self.origin, line, f"not valid TOML: {cause}. Correct it.") from None
        if not content:
            return None
        if not re.match(r"\s*\[\[\s*exceptions\s*]]", self.text):
            cause = f"each exception must start with the line {HEADER}. Correct it."
            raise self.error("" if self.text.lstrip()[0] == "[" else next(iter(content)), cause)
        try:
            (written,) = msgspec.convert(content, _Content).exceptions
        except msgspec.ValidationError as error:
            message, path = explain(error, _Content)
            cause = message.replace(" in exceptions[0]", "").replace("exceptions[0].", "")
            raise self.error(path[-1], cause) from None
        until = None if written.until is None else self._until(written.until)
        return Entry(written.rule.strip(), written.condition.strip(), written.why.strip(), until)

    def line_of(self, key: str) -> int:
        """Return the line of that key, or of the header if the key is missing."""
        start = next((t.start() for t in _TOKEN.finditer(self.text) if t["key"] == key), 0)
        return self.line + self.text.count("\n", 0, start)

    def error(self, key: str, cause: str) -> RuleError:
        return RuleError(self.origin, self.line_of(key), cause)

    def comments(self) -> str:
        """Return the lines that hold only a comment."""
        return "".join(token[0] for token in _TOKEN.finditer(self.text) if token["comment"])

    def updated(self, entry: Entry) -> str:
        """Return the text with the reason and the end of `entry`."""
        import tomlkit

        document: Any = tomlkit.parse(self.text)
        table = document["exceptions"][0]
        table["why"] = _toml_value(entry.why)
        if entry.until:
            table["until"] = _toml_value(entry.until)
        else:
            table.pop("until", None)
        return document.as_string()

    def _until(self, value: object) -> datetime:
        # A duration is refused, since in a file it has no start.
        with suppress(BeaconError):
            if re.match(r"\d{4}-\d\d-\d\d", str(value)):
                return parse_end(str(value))
        cause = f'until cannot be "{value}". Give a date or a time, such as 2026-12-01.'
        raise self.error("until", cause)


def sections(origin: str, text: str) -> Iterator[Section]:
    """Divide the text into sections, which together hold all of it."""
    start, line = 0, 1
    for end in [*(token.start() for token in _TOKEN.finditer(text) if token["header"]), len(text)]:
        yield Section(origin, line, text[start:end])
        start, line = end, line + text.count("\n", start, end)


def _toml_value(value: str | datetime) -> Any:
    import tomlkit

    if isinstance(value, datetime):
        return tomlkit.datetime(value.isoformat().replace("+00:00", "Z"))
    # A literal string keeps a condition's quotes and backslashes readable.
    if '"' in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)
    # tomlkit would write the escape character as `\e`, which Python's own parser refuses.
    return tomlkit.value(json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f"))
