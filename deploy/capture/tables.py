"""Finds the nested tables in settings that were parsed from JSON or TOML."""

from collections.abc import Sequence
from typing import Any, cast

Table = dict[str, Any]


def as_table(value: object) -> Table | None:
    return cast(Table, value) if isinstance(value, dict) else None


def table_at(data: Table, keys: Sequence[str]) -> Table | None:
    """Return the table that `keys` lead to, or None if there is none."""
    found: Table | None = data
    for key in keys:
        found = as_table(found.get(key)) if found else None
    return found
