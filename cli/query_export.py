"""Streams a query's rows as JSON, JSON lines or CSV, in the bytes that `query_formats` defines.

Formatting each value in Python is over ten times slower than DuckDB's own export, whose output
differs. So DuckDB builds each line, and leaves a mark in place of any value that is not plain, such
as text with a control character. It returns those values too, and Python formats them.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from duckdb import DuckDBPyRelation
from duckdb.sqltypes import DuckDBPyType

from ..core.model.text import to_json
from ..store.database import Database, quoted
from ..store.queries.user_sql import relation_of, unique_names
from .query_formats import csv_cell, csv_line, json_value

_ROWS_AT_ONCE = 256
# Neither format lets this control character through, so no value can look like a mark.
_MARK = re.compile(rb"\x01(\d+);")
_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}"
# Text that may be a formula starts with one of its signs, or with white space.
_FORMULA = r"^[\s=+@\x{a0}\x{1680}\x{2000}-\x{205f}\x{3000}-]"
_INTEGERS = {
    f"{sign}{size}"
    for sign in ("", "u")
    for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
}


class _Cell(NamedTuple):
    """The SQL for a value's text, and the condition under which that text is right."""

    text: str
    is_plain: str = "true"


_NEVER_PLAIN = _Cell("NULL", "false")


def export(database: Database, sql: str, format_name: str) -> Iterator[bytes]:
    """Yield the text in pieces. Nothing is yielded until the first rows have been fetched."""
    rows = relation_of(database, sql)
    if format_name == "csv":
        before, between, after = csv_line(rows.columns).encode(), b"", b""
        separators = ["", *[","] * (len(rows.columns) - 1), "\n"]
        # A line with one empty cell must not look like an empty line.
        empty = '""' if len(rows.columns) == 1 else ""
        lines = _lines(
            database, rows, _csv, lambda value: csv_cell(value) or empty, separators, empty
        )
    else:
        is_list = format_name == "json"
        before, between, after = (b"[", b",\n ", b"]\n") if is_list else (b"", b"", b"")
        first, *others = map(to_json, unique_names(rows.columns))
        separators = [f"{{{first}: ", *(f", {key}: " for key in others), "}" if is_list else "}\n"]
        lines = _lines(
            database, rows, _json, lambda value: to_json(json_value(value)), separators, "null"
        )
    yield before + between.join(next(lines, ()))
    for some in lines:
        yield between + between.join(some)
    yield after


def _lines(
    database: Database,
    rows: DuckDBPyRelation,
    in_sql: Callable[[str, DuckDBPyType], _Cell],
    in_python: Callable[[Any], str],
    separators: list[str],
    empty: str,
) -> Iterator[list[bytes]]:
    """Yield lists of lines, which have a separator before each value and one at the end."""
    names = [f"c{number}" for number in range(1, len(rows.columns) + 1)]
    cells = [in_sql(name, kind) for name, kind in zip(names, rows.types, strict=True)]
    # Naming the conditions in a step of their own makes DuckDB test each only once.
    tested = rows.project(", ".join(f"#{name[1:]} AS {name}" for name in names)).project(
        ", ".join(
            f"{name}, NOT ({cell.is_plain}) AND {name} IS NOT NULL AS {name}_is_odd"
            for name, cell in zip(names, cells, strict=True)
        )
    )
    parts: list[str] = []
    odd_values: list[str] = []
    for name, cell, separator in zip(names, cells, separators, strict=False):
        text = cell.text
        if cell.is_plain != "true":
            odd_values.append(f"CASE WHEN {name}_is_odd THEN [{name}] END")
            text = f"CASE WHEN {name}_is_odd THEN chr(1) || '{len(odd_values)};' ELSE {text} END"
        if empty == '""':
            text = f"nullif({text}, '')"
        parts += [quoted(separator), f"coalesce({text}, {quoted(empty)})" if empty else text]
    line = f"encode(concat({', '.join(parts)}, {quoted(separators[-1])}))"
    # A relation would keep its whole result in memory.
    result = database.connection.execute(tested.project(", ".join([line, *odd_values])).sql_query())

    def filled(row: tuple[Any, ...]) -> bytes:
        return _MARK.sub(lambda mark: in_python(row[int(mark[1])][0]).encode(), row[0])

    while some := result.fetchmany(_ROWS_AT_ONCE):
        yield [filled(row) if 1 in row[0] else row[0] for row in some]


def _json(value: str, kind: DuckDBPyType) -> _Cell:
    if kind.id in ("varchar", "enum"):
        text = f"{value}::VARCHAR"
        return _Cell(f"to_json({text})::VARCHAR", f"NOT regexp_matches({text}, '[{_CONTROLS}]')")
    if kind.id == "decimal":
        # Going through text rounds once, as Python does.
        fraction = f"{value}::VARCHAR::DOUBLE::VARCHAR"
        return _Cell(f"if({value} = trunc({value}), trunc({value})::HUGEINT::VARCHAR, {fraction})")
    if kind.id == "list":
        item = _json(f"{value}_item", _item_type(kind))
        each = f"lambda {value}_item:"
        items = f"list_transform({value}, {each} coalesce({item.text}, 'null'))"
        has_odd = f"list_transform({value}, {each} NOT ({item.is_plain}))"
        return _Cell(
            f"'[' || array_to_string({items}, ', ') || ']'", f"NOT list_contains({has_odd}, true)"
        )
    if kind.id.startswith("timestamp"):
        cell = _timestamp(value, kind, "T", "Z")
    else:
        cell = _number_or_code(value, kind)
    is_string = kind.id in ("uuid", "date") or kind.id.startswith("timestamp")
    return cell._replace(text=f"""'"' || {cell.text} || '"'""") if is_string else cell


def _csv(value: str, kind: DuckDBPyType) -> _Cell:
    if kind.id in ("varchar", "enum"):
        text = f"{value}::VARCHAR"
        is_odd = rf"regexp_matches({text}, '[\r{_CONTROLS}]|{_FORMULA}')"
        return _Cell(_in_quotes(text), f"NOT {is_odd}")
    if kind.id == "decimal":
        # Python writes 1E-7, and DuckDB writes .5 if the type has no room for the 0.
        (_, digits), (_, scale) = kind.children
        is_plain = "true" if cast(int, scale) <= 6 else f"abs({value}) >= 0.000001"
        return _Cell(f"{value}::VARCHAR", is_plain) if digits != scale else _NEVER_PLAIN
    if kind.id == "list" and _item_type(kind).id in {"varchar", "uuid", *_INTEGERS}:
        cell = _json(value, kind)
        return cell._replace(text=_in_quotes(f"({cell.text})"))
    if kind.id.startswith("timestamp"):
        return _timestamp(value, kind, " ", "" if kind.id == "timestamp" else "+00:00")
    return _number_or_code(value, kind)


def _in_quotes(text: str) -> str:
    needs_them = f"""contains({text}, ',') OR contains({text}, '"') OR contains({text}, chr(10))"""
    return f"""if({needs_them}, '"' || replace({text}, '"', '""') || '"', {text})"""


def _number_or_code(value: str, kind: DuckDBPyType) -> _Cell:
    if kind.id in _INTEGERS or kind.id in ("boolean", "uuid"):
        return _Cell(f"{value}::VARCHAR")
    if kind.id in ("float", "double"):
        return _Cell(f"{value}::DOUBLE::VARCHAR", f"isfinite({value})")
    if kind.id == "date":
        return _Cell(f"{value}::VARCHAR", f"{value} BETWEEN '1000-01-01' AND '9999-01-01'")
    return _NEVER_PLAIN


def _timestamp(value: str, kind: DuckDBPyType, middle: str, zone: str) -> _Cell:
    if kind.id not in ("timestamp", "timestamp with time zone"):
        return _NEVER_PLAIN
    moment = value if kind.id == "timestamp" else f"make_timestamp(epoch_us({value}))"
    text = f"strftime({moment}, '%Y-%m-%d{middle}%H:%M:%S.%f{zone}')"
    return _Cell(
        f"replace({text}, '.000000', '')", f"{value} BETWEEN '1000-01-01' AND '9999-01-01'"
    )


def _item_type(kind: DuckDBPyType) -> DuckDBPyType:
    return cast(DuckDBPyType, kind.children[0][1])
