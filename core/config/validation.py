"""Explains a msgspec validation error in the terms of the person who wrote the file."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "object": "a table of keys",
    "array": "a list",
    "null": "nothing",
}


class Explanation(NamedTuple):
    """A message about an invalid value, and where in the file that value is."""

    message: str
    path: list[str]
    """The keys and list indexes that lead to the value."""


def suggestion(given: str, choices: Iterable[str], max_listed: int = 20) -> str:
    """Suggest the nearest choice, or else list them all. If they are too many, return nothing."""
    names = sorted(choices)
    if nearest := get_close_matches(given.lower(), names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names)}." if len(names) <= max_listed else ""


def explain(error: msgspec.ValidationError, shape: type, document: object = None) -> Explanation:
    """Explain why `document` does not fit `shape`.

    The document is needed only to tell which member of a tagged union was meant.
    """
    cause, _, place = str(error).partition(" - at ")
    place = place.rpartition("$")[2].strip("`.")
    path = re.findall(r"\.\.\.|[^.\[\]]+", place)
    expected = _types_at(inspect.type_info(shape), path, document)
    where = f" in {place}" if place else ""
    if unknown := re.match(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        keys = {key for kind in expected for key in _keys(kind)}
        message = f'unknown key "{unknown[1]}"{where}. {suggestion(unknown[1], keys)}'
        return Explanation(message, [*path, unknown[1]])
    if missing := re.match(r"Object missing required field `(.*)`", cause):
        tags = _choices(found for kind in expected for found in _tag(kind, missing[1]))
        advice = f"Add it. {suggestion('', tags)}" if tags else "Add it."
        return Explanation(f'the key "{missing[1]}" is missing{where}. {advice}', path)
    if invalid := re.match(r"Invalid (?:enum )?value '?(.*?)'?$", cause, re.DOTALL):
        values = _choices(expected)
        return Explanation(
            f'{place} cannot be "{invalid[1]}". {suggestion(invalid[1], values)}', path
        )
    worded = re.sub(r"`([a-z |]+)`", lambda found: _type_in_words(found[1]), cause)
    return Explanation(f"{place or 'the file'}: {worded[0].lower()}{worded[1:]}. Correct it.", path)


def _type_in_words(types: str) -> str:
    """Put msgspec's names of types, such as `str | int`, into plain words."""
    names = types.removesuffix(" | null").split(" | ")
    return " or ".join(_TYPE_NAMES.get(name, name) for name in names)


def _choices(kinds: Iterable[inspect.Type]) -> list[str]:
    """Return the values that the literal types among `kinds` allow."""
    literals = (kind for kind in kinds if isinstance(kind, inspect.LiteralType))
    return [str(value) for kind in literals for value in kind.values]


def _keys(kind: inspect.Type) -> list[str]:
    """Return the keys that a struct accepts."""
    if not isinstance(kind, inspect.StructType):
        return []
    return [*filter(None, [kind.tag_field]), *(field.encode_name for field in kind.fields)]


def _tag(kind: inspect.Type, key: str) -> list[inspect.Type]:
    """Return a struct's tag as a field with one valid value, if `key` is its tag field."""
    if isinstance(kind, inspect.StructType) and kind.tag_field == key:
        return [inspect.LiteralType((str(kind.tag),))]
    return []


def _is_tagged_as(kind: inspect.Type, given: object) -> bool:
    if isinstance(kind, inspect.StructType) and kind.tag_field:
        return _child(given, kind.tag_field) == kind.tag
    return False


def _child(given: Any, step: str) -> object:
    """Return the member of a list or table at that index or key, or None."""
    try:
        return given[int(step) if step.isdecimal() else step]
    except (LookupError, TypeError):
        return None


def _types_at(kind: inspect.Type, path: list[str], given: object) -> list[inspect.Type]:
    """Return the types that are valid at `path`. `given` picks the member of a tagged union."""
    if isinstance(kind, inspect.UnionType):
        meant = [member for member in kind.types if _is_tagged_as(member, given)] or kind.types
        return [found for member in meant for found in _types_at(member, path, given)]
    if not path:
        return [kind]
    below = _tag(kind, path[0])
    if isinstance(kind, inspect.CollectionType):
        below = [kind.item_type]
    elif isinstance(kind, inspect.DictType):
        below = [kind.value_type]
    elif isinstance(kind, inspect.StructType):
        below += [field.type for field in kind.fields if field.encode_name == path[0]]
    inner = _child(given, path[0])
    return [found for member in below for found in _types_at(member, path[1:], inner)]
