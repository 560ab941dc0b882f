"""Works out the values of JavaScript expressions that consist of literals and known constants.

Nothing is run. A value is a string, a whole number, a list or a dict, or None if it is computed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from ....core.model.decoding import as_list
from .javascript import Token

Names = dict[str, object]

CONTROL_WORDS = ("if", "for", "while", "switch")

_OPERATORS = ("in", "of", "instanceof")
_PREFIXES = ("await", "async", "new", "typeof", "void", "delete", "return", "throw")
_ENDS_OF_VALUE = (",", ";", ")", "]", "}")
_WORK_PER_CHARACTER = 20


class TooComplexError(Exception):
    """Following the script would take more work than its length justifies."""


class Evaluator:
    """The evaluator for one script's tokens, with a limit on the work that it may do."""

    def __init__(self, tokens: list[Token], closing: dict[int, int], length: int) -> None:
        self.tokens = tokens
        self.closing = closing
        self.unreliable: set[str] = set()
        """The names that the script changes somewhere. They are never given a value."""
        self._budget = _WORK_PER_CHARACTER * length + 10_000
        codes = defaultdict(lambda: ";", enumerate([token.code for token in tokens]))
        self.code: Callable[[int], str] = codes.__getitem__
        """Return the token as it is written, or ";" outside the script."""

    def spend(self, work: int) -> None:
        """Count work against the limit, and raise `TooComplexError` once that is used up."""
        self._budget -= work
        if self._budget < 0:
            raise TooComplexError

    def parts(self, opening: int) -> Iterator[int]:
        """Yield the index at which each comma-separated part of a bracket starts."""
        at, end = opening + 1, self.closing[opening]
        while at < end:
            yield at
            while at < end and self.code(at) != ",":
                self.spend(1)
                at = self.closing.get(at, at) + 1
            at += 1

    def end_of_statement(self, at: int, ends: tuple[str, ...] = (";",)) -> int:
        """Return the index after the statement that starts here, which may lack its semicolon."""
        is_complete = False
        while (code := self.code(at)) not in (*ends, ")", "]", "}"):
            self.spend(8)
            if is_complete and code.isidentifier() and code not in _OPERATORS:
                break
            if code == "{" and self.code(at - 1) in (")", "else"):
                return self.closing[at] + 1
            is_condition = code == "(" and self.code(at - 1) in CONTROL_WORDS
            is_value = (
                code in ("", "(", "[", "{", "/regex/") or code[0].isalnum() or code[0] in "_$"
            )
            is_complete = is_value and not is_condition and code not in _OPERATORS + _PREFIXES
            at = self.closing.get(at, at) + 1
        return at

    def names_in(self, at: int) -> list[str]:
        """Return the name at this token, or every name inside the bracket that it opens."""
        end = self.closing.get(at, at) + 1
        self.spend(end - at)
        return [code for code, _ in self.tokens[at:end] if code.replace("$", "_").isidentifier()]

    def forget_contents(self, value: object) -> None:
        """Empty a list or an object that may have changed, for every name that refers to it."""
        items, fields = as_list(value), _fields(value)
        inner = [*items, *fields.values()]
        self.spend(len(inner))
        items.clear()
        fields.clear()
        for each in inner:
            self.forget_contents(each)

    def value(self, at: int, names: Names) -> object:
        """Return the value of the whole expression that starts at this token."""
        value, at = self._operand(at, names)
        while self.code(at) == "+" and isinstance(value, str):
            more, at = self._operand(at + 1, names)
            value = f"{value}{more}" if isinstance(more, str | int) else None
            self.spend(len(value or "") // 8)
        # A name after a value starts the next statement, in a script without semicolons.
        return value if self.code(at) in _ENDS_OF_VALUE or self.code(at).isidentifier() else None

    def bind(self, at: int, value: object, names: Names) -> None:
        """Give a value to the name, or the destructuring pattern, that starts at this token."""
        code = self.code(at)
        if code not in ("[", "{", "("):
            names[code] = None if code in self.unreliable else value
            return
        for index, part in enumerate(self.parts(at)):
            if self.code(part) == "...":
                self.bind(part + 1, None, names)
            elif code == "{":
                target = part + 2 if self.code(part + 1) == ":" else part
                self.bind(target, _member(value, self.code(part)), names)
            else:
                self.bind(part, _member(value, index), names)

    def _operand(self, at: int, names: Names) -> tuple[object, int]:
        """Return a value with its members and methods applied, and the index after it."""
        value, at = self.primary(at, names), self.closing.get(at, at) + 1
        while value is not None and self.code(at) in (".", "["):
            if self.code(at) == "[":
                value, at = _member(value, self.value(at + 1, names)), self.closing[at] + 1
            elif self.code(at + 2) == "(":
                value, at = self._method(value, at + 1, names), self.closing[at + 2] + 1
            else:
                value, at = _member(value, self.code(at + 1)), at + 2
        return value, at

    def primary(self, at: int, names: Names) -> object:
        """Return the value of one token, or of the bracket that it opens."""
        self.spend(1)
        code = self.code(at)
        if not code:
            return self.tokens[at].string
        if code == "(":
            return self.value(at + 1, names)
        if code == "[":
            return self._list(at, names)
        if code == "{":
            return self._object(at, names)
        return int(code) if code.isdecimal() and len(code) < 16 else names.get(code)

    def _list(self, at: int, names: Names) -> list[object] | None:
        items: list[object] = []
        for part in self.parts(at):
            if self.code(part) != "...":
                items.append(self.value(part, names))
            elif spread := as_list(self.value(part + 1, names)):
                self.spend(len(spread))
                items += spread
            else:
                return None
        return items

    def _object(self, at: int, names: Names) -> Names:
        fields: Names = {}
        for part in self.parts(at):
            key = self.tokens[part].string or self.code(part)
            if self.code(part) in ("...", "["):
                spread = _fields(self.value(part + 1, names))
                self.spend(len(spread))
                # What is computed may replace any field before it.
                fields = fields | spread if spread else {}
            elif self.code(part + 1) == ":":
                fields[key] = self.value(part + 2, names)
            else:
                fields[key] = names.get(key)
        return fields

    def _method(self, value: object, at: int, names: Names) -> str | None:
        """Return the result of `trim` or `join`, or None for any other method."""
        if self.code(at) == "trim" and isinstance(value, str):
            return value.strip()
        separator, items = self.value(at + 2, names), as_list(value)
        if self.code(at) != "join" or not isinstance(separator, str):
            return None
        texts = [item for item in items if isinstance(item, str)]
        self.spend(len(items) + sum(len(text) + len(separator) for text in texts))
        return separator.join(texts) if texts and len(texts) == len(items) else None


def _fields(value: object) -> Names:
    return value if isinstance(value, dict) else {}  # pyright: ignore[reportUnknownVariableType]


def _member(value: object, key: object) -> object:
    if isinstance(key, int):
        return items[key] if key < len(items := as_list(value)) else None
    return _fields(value).get(key) if isinstance(key, str) else None
