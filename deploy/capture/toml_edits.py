"""Changes a TOML text key by key, and keeps its comments and layout."""

import re
import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from .tables import Table, as_table, table_at

_HEADER = re.compile(r"(?:^\r?\n)?^[ \t]*(\[[^\[\n].*)\n?", re.MULTILINE)


def edited(text: str, before: Table, after: Table) -> str:
    """Return `text`, whose data is `before`, changed so that its data is `after`."""
    document = tomlkit.parse(text)
    headers = {tuple(_keys_of(header)) for header in _HEADER.findall(text)}
    implied = {keys[:-1] for keys in headers} - headers
    _update(document, (), before, after, implied)

    def unless_emptied(header: re.Match[str]) -> str:
        keys = _keys_of(header[1])
        gone = table_at(before, keys) is not None and table_at(after, keys) is None
        return "" if gone else header[0]

    return _HEADER.sub(unless_emptied, tomlkit.dumps(document))


def _update(
    document: Any, keys: tuple[str, ...], before: Table, after: Table, implied: set[tuple[str, ...]]
) -> None:
    """Apply the differences between `before` and `after` to the table at `keys`.

    An `implied` table has no header of its own, and an inline key would give it one.
    """

    def table() -> Any:
        # tomlkit's view of a table that is written in several places goes stale at each edit.
        return reduce(getitem, keys, document)

    for key in [key for key in before if key not in after]:
        inner = as_table(before[key])
        if inner is None or InlineTable in (type(table()), type(table()[key])):
            del table()[key]
        else:
            # Deleting the table would take along the comments above the next one.
            _update(document, (*keys, key), inner, {}, implied)
    for key, value in after.items():
        old, new = as_table(before.get(key)), as_table(value)
        if key in before and before[key] == value:
            continue
        if old is not None and new is not None:
            _update(document, (*keys, key), old, new, implied)
        elif new is not None and (not keys or keys in implied):
            table()[key] = {name: _inline(inner) for name, inner in new.items()}
        else:
            table()[key] = _inline(value)


def _inline(value: object) -> object:
    if (table := as_table(value)) is None:
        return value
    made: Any = tomlkit.inline_table()
    made.update({key: _inline(inner) for key, inner in table.items()})
    return made


def _keys_of(header: str) -> list[str]:
    """Return the keys in a table's header, or none if it does not parse."""
    keys: list[str] = []
    try:
        nested = tomllib.loads(header.strip())
    except ValueError:
        return keys
    while nested:
        key, nested = nested.popitem()
        keys.append(key)
    return keys
