"""Puts a validation error into the words of the person who wrote the file."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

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


class Mistake(NamedTuple):
    message: str
    path: list[str]
    """The keys and list indexes that lead to it."""


def suggestion(given: str, choices: Iterable[str], most_listed: int = 20) -> str:
    """The nearest choice, or else all of them; empty if they are too many for that."""
    names = sorted(choices)
    if nearest := get_close_matches(given.lower(), names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names)}." if len(names) <= most_listed else ""


def explain(error: msgspec.ValidationError, shape: type) -> Mistake:
    cause, _, place = str(error).partition(" - at ")
    place = place.rpartition("$")[2].strip("`.")
    path = re.findall(r"\.\.\.|[^.\[\]]+", place)
    expected = _types_at(inspect.type_info(shape), path)
    where = f" in {place}" if place else ""
    if unknown := re.match(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        keys = {field.encode_name for kind in expected for field in _fields(kind)}
        message = f'unknown key "{unknown[1]}"{where}. {suggestion(unknown[1], keys)}'
        return Mistake(message, [*path, unknown[1]])
    if missing := re.match(r"Object missing required field `(.*)`", cause):
        return Mistake(f'the key "{missing[1]}" is missing{where}. Add it.', path)
    if invalid := re.match(r"Invalid enum value '?(.*?)'?$", cause, re.DOTALL):
        literals = (kind for kind in expected if isinstance(kind, inspect.LiteralType))
        values = [str(value) for kind in literals for value in kind.values]
        return Mistake(f'{place} cannot be "{invalid[1]}". {suggestion(invalid[1], values)}', path)
    worded = re.sub(r"`([a-z |]+)`", lambda found: _named(found[1]), cause)
    return Mistake(f"{place or 'the file'}: {worded[0].lower()}{worded[1:]}. Correct it.", path)


def _named(types: str) -> str:
    names = types.removesuffix(" | null").split(" | ")
    return " or ".join(_TYPE_NAMES.get(name, name) for name in names)


def _fields(kind: inspect.Type) -> tuple[inspect.Field, ...]:
    return kind.fields if isinstance(kind, inspect.StructType) else ()


def _types_at(kind: inspect.Type, path: list[str]) -> list[inspect.Type]:
    if isinstance(kind, inspect.UnionType):
        return [found for member in kind.types for found in _types_at(member, path)]
    if not path:
        return [kind]
    if isinstance(kind, inspect.CollectionType):
        return _types_at(kind.item_type, path[1:])
    if isinstance(kind, inspect.DictType):
        return _types_at(kind.value_type, path[1:])
    below = (field.type for field in _fields(kind) if field.encode_name == path[0])
    return [found for member in below for found in _types_at(member, path[1:])]
