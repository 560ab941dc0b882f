"""Highlights code and diffs with Pygments."""

from functools import cache
from html import escape
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import (
    get_all_lexers,
    get_lexer_by_name,  # pyright: ignore[reportUnknownVariableType]
)
from pygments.token import Token

from .budget import Budget, OutOfTime

_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_ALIASES = {"yml": "yaml", "patch": "diff", "jsonc": "json"}
_CLASSES = (
    (Token.Generic.Inserted, "added"),
    (Token.Generic.Deleted, "removed"),
    (Token.Generic.Subheading, "code-name"),
    (Token.Generic.Heading, "code-name"),
    (Token.Comment, "code-comment"),
    (Token.Keyword, "code-keyword"),
    (Token.Operator.Word, "code-keyword"),
    (Token.String, "code-string"),
    (Token.Number, "code-number"),
    (Token.Name.Function, "code-name"),
    (Token.Name.Class, "code-name"),
    (Token.Name.Builtin, "code-name"),
    (Token.Name.Tag, "code-name"),
)


def highlighted(code: str, language: str, budget: Budget) -> str | None:
    """Return the code as HTML, or None if its language is unknown. This may raise `OutOfTime`."""
    language = _ALIASES.get(language.lower(), language.lower())
    if language not in _LANGUAGES:
        return None
    if budget.left() <= 0:
        raise OutOfTime
    # Loading a lexer is not interrupted, since it would then have to start again each time.
    lexer = _lexer(language)
    with budget.limit():
        tokens = [(_class_of(kind), text) for kind, text in lexer.get_tokens(f"{code}\n")]
    # A few lexers drop or decode some of their input.
    if "".join(text for _, text in tokens) != f"{code}\n":
        return None
    pieces: list[str] = []
    for name, run in groupby(tokens, key=lambda token: token[0]):
        text = escape("".join(text for _, text in run))
        pieces.append(f'<span class="{name}">{text}</span>' if name else text)
    return "".join(pieces)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _class_of(kind: tuple[str, ...]) -> str | None:
    return next((name for family, name in _CLASSES if kind[: len(family)] == family), None)
