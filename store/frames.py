"""Load the result of a query into Polars, through Arrow.

Polars takes 0.2 seconds to import, so import this module only where a frame is wanted.
"""

from collections.abc import Mapping
from typing import Any

import duckdb
import polars as pl
from duckdb.sqltypes import DuckDBPyType

from .database import Database, quoted
from .queries.user_sql import open_for_query, relation_of, unique_names

# Polars has no type for these, or would lose a part of the value.
_AS_TEXT = ("bignum", "bit", "geometry", "time with time zone", "union", "variant", "enum")


def read_frame(database: Database, sql: str) -> pl.DataFrame:
    """Run Beacon's own SQL, and return its rows with the types that Arrow gives them."""
    return _collected(database.connection.sql(sql))


def query_frame(sql: str, parameters: Mapping[str, object]) -> pl.DataFrame:
    """Run a user's query. A repeated column name gets the suffix `_1`."""
    with open_for_query(sql, "`frame`") as database:
        rows = relation_of(database, sql, parameters)
        kinds = rows.types
        listed = (f"{_for_arrow(f'#{n}', kind)} AS c{n}" for n, kind in enumerate(kinds, 1))
        frame = _collected(rows.project(", ".join(listed)))
        names = unique_names(rows.columns)
    typed = (c.cast(_polars_type(kind, c.dtype)) for c, kind in zip(frame, kinds, strict=True))
    return pl.DataFrame(dict(zip(names, typed, strict=True)))


def _collected(rows: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    try:
        return pl.DataFrame(rows)
    except pl.exceptions.ComputeError as error:
        # An error after the first rows reaches Polars as text. Callers expect DuckDB's own.
        raise duckdb.Error(str(error).removeprefix("got external error: ")) from error


def _for_arrow(value: str, kind: DuckDBPyType) -> str:
    """Return SQL that changes the parts of the value which Polars cannot take from Arrow."""
    if kind.id in _AS_TEXT:
        return f"{value}::VARCHAR"
    if kind.id == "hugeint":
        # A sum of integers has this type. Arrow would make a decimal of it.
        return f"{value}::BIGINT"
    if kind.id == "uhugeint":
        return f"{value}::UBIGINT"
    if kind.id == "interval":
        return f"epoch_us({value})"
    parts = _parts(kind)
    if all(_for_arrow("x", part) == "x" for part in parts.values()):
        return value
    if kind.id in ("list", "array"):
        return f"list_transform({value}, lambda x: {_for_arrow('x', parts['child'])})"
    if kind.id == "map":
        key, item = _for_arrow("x.key", parts["key"]), _for_arrow("x.value", parts["value"])
        return f"map_from_entries(list_transform(map_entries({value}), lambda x: ({key}, {item})))"
    fields = ", ".join(
        f"{quoted(name)}: {_for_arrow(f'struct_extract_at({value}, {number})', part)}"
        for number, (name, part) in enumerate(parts.items(), 1)
    )
    return f"if({value} IS NULL, NULL, {{{fields}}})"


def _polars_type(kind: DuckDBPyType, arrived: Any) -> Any:
    """Return the type that arrived, with a duration wherever the query had an interval."""
    if kind.id == "interval":
        return pl.Duration("us")
    parts = list(_parts(kind).values())
    if isinstance(arrived, pl.List) and kind.id != "map":
        return pl.List(_polars_type(parts[0], arrived.inner))
    if isinstance(arrived, pl.Struct):
        fields = zip(arrived.fields, parts, strict=True)
        return pl.Struct({field.name: _polars_type(part, field.dtype) for field, part in fields})
    if isinstance(arrived, pl.Map):
        return pl.Map(_polars_type(parts[0], arrived.key), _polars_type(parts[1], arrived.value))
    return arrived


def _parts(kind: DuckDBPyType) -> dict[str, DuckDBPyType]:
    """Return the types inside a nested type by name, or nothing for any other."""
    if kind.id not in ("list", "array", "map", "struct", "tuple"):
        return {}
    return {
        name or f"element{number}": part
        for number, (name, part) in enumerate(kind.children, 1)
        if isinstance(part, DuckDBPyType)
    }
