"""Formats a query's rows as a table, JSON, JSON lines or CSV."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, cast

from ..core.model.text import printable, to_json
from ..store.queries.user_sql import QueryResult, unique_names
from .output import cell_text, table_lines

FORMATS = ("table", "json", "jsonl", "csv")

_FORMULA_STARTS = ("=", "+", "-", "@")
_MAX_CELL_WIDTH = 200


def format_result(result: QueryResult, name: str) -> Iterator[str]:
    """Yield the text of the result, piece by piece, in the format of that name."""
    if name == "table":
        yield from (
            f"{line}\n" for line in table_lines(result.columns, result.rows, _MAX_CELL_WIDTH)
        )
    elif name == "csv":
        yield from map(csv_line, [result.columns, *result.rows])
    elif name == "jsonl":
        yield from (f"{line}\n" for line in _json_objects(result))
    else:
        yield "[" + ",\n ".join(_json_objects(result)) + "]\n"


def _json_objects(result: QueryResult) -> Iterator[str]:
    keys = unique_names(result.columns)
    return (to_json(dict(zip(keys, map(json_value, row), strict=True))) for row in result.rows)


def json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in cast(dict[Any, Any], value).items()}
    if isinstance(value, list | tuple):
        return [json_value(item) for item in cast(list[Any], value)]
    if isinstance(value, bytes):
        return cell_text(value)
    if isinstance(value, Decimal) and value == value.to_integral_value():
        return int(value)
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    return value


def csv_line(row: Iterable[object]) -> str:
    # A line with one empty cell must not look like an empty line.
    return (",".join(map(csv_cell, row)) or '""') + "\n"


def csv_cell(value: object) -> str:
    text = printable(cell_text(value))
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t")
    if is_formula and isinstance(value, str | bytes):
        text = f"'{text}"
    needs_quotes = "," in text or '"' in text or "\n" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
