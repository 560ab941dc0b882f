"""Finds the places where a script changes a variable, so that its first value is not trusted."""

from .literals import Evaluator

DECLARATIONS = ("const", "let", "var")

_CHANGING_METHODS = (
    *("push", "unshift", "splice", "pop", "shift"),
    *("reverse", "sort", "fill", "copyWithin"),
)
_COMPOUND_OPERATORS = ("-", "*", "/", "%", "|", "&", "?", "^")


def changed_names(js: Evaluator) -> set[str]:
    """Return the names that are changed anywhere, since a loop or a function can run that first."""
    names: set[str] = set()
    for at, (code, _) in enumerate(js.tokens):
        if (code in ("{", "[") or code.replace("$", "_").isidentifier()) and _is_changed(js, at):
            names.update(js.names_in(at))
    return names


def _is_changed(js: Evaluator, at: int) -> bool:
    """Return whether the name or pattern at this token, or a member of it, is changed there."""
    code, before = js.code(at), js.code(at - 1)
    if before == "." or before in DECLARATIONS or code in DECLARATIONS:
        return False
    if code == "[" and before not in ("(", ";", "{", "}", ","):
        return False
    after = js.closing.get(at, at) + 1
    while js.code(after) in (".", "["):
        js.spend(1)
        after = js.closing.get(after, after + 1) + 1
    first, second = js.code(after), js.code(after + 1)
    return (
        first in ("=", "+=")
        or (
            first in _COMPOUND_OPERATORS and "=" in (second, first == second and js.code(after + 2))
        )
        or (first == second and first in ("+", "-"))
        or (before == js.code(at - 2) and before in ("+", "-"))
        or (first in ("of", "in") and js.code(at - 2) == "for")
        or (first == "(" and js.code(after - 1) in _CHANGING_METHODS)
        or before == "delete"
    )
