"""Finds a to-do list in a code-mode script, which leaves no other trace of it."""

import re

from ....core.model.decoding import LENIENT
from ....core.model.todos import Todo

# The closing quote is optional, so that a string which lacks it is passed over only once.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
_TOKEN = re.compile(
    rf"""["']?\b(step|status)["']?\s*:\s*({_STRING})|//.*|{_STRING}|([{{}}\[]|\.update_plan\b)"""
)


def plan_in(script: str) -> list[Todo]:
    """Return the last list of `{step, status}` literals. A computed list is not found."""
    if "update_plan" not in script:
        return []
    lists: list[list[Todo]] = [[]]
    fields: dict[str, str] = {}
    is_called = False
    for key, literal, mark in _TOKEN.findall(script):
        if key:
            fields[key] = _unquoted(literal)
        elif mark == "[":
            lists.append([])
        elif mark:
            is_called |= mark == ".update_plan"
            if "step" in fields:
                lists[-1].append(Todo(fields["step"], fields.get("status", "pending")))
            fields = {}
    return next(filter(None, reversed(lists)), list[Todo]()) if is_called else []


def _unquoted(literal: str) -> str:
    inner = re.sub(r"""\\(['`$])|\\.|(")""", _as_json, literal[1:-1])
    try:
        text: str = LENIENT.decode(f'"{inner}"')
    except ValueError:
        return literal[1:-1]
    return text.encode(errors="replace").decode()


def _as_json(found: re.Match[str]) -> str:
    return found[1] or ('\\"' if found[2] else found[0])
