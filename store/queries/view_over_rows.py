"""Runs a view's own SQL with cached rows in place of the slow views that it reads."""

from collections.abc import Iterable

import msgspec

from ...core.model.event import TOKEN_COLUMNS
from ..database import Database, Row
from ..sql import view_query

KEY = {"harness": "VARCHAR", "session_id": "VARCHAR"}
SPENDING = (
    KEY | dict.fromkeys(TOKEN_COLUMNS, "BIGINT") | {"cost_usd": "DOUBLE", "cost_source": "VARCHAR"}
)
"""The columns of `usage` that `sessions` and `chains` add up."""


def view_over(
    database: Database,
    view: str,
    session_id: str | None = None,
    **tables: tuple[dict[str, str], Iterable[Row]],
) -> list[Row]:
    """Return the view's rows, or one session's. Each table is its columns' types, and its rows."""
    definitions: list[str] = []
    parameters = {} if session_id is None else {"id": session_id}
    for name, (types, rows) in tables.items():
        definitions.append(
            f"{name} AS (SELECT unnest(from_json(${name}, ${name}_types), recursive := true))"
        )
        values = [{column: row[column] for column in types} for row in rows]
        parameters[name] = msgspec.json.encode(values).decode()
        parameters[f"{name}_types"] = msgspec.json.encode([types]).decode()
    only = "" if session_id is None else "WHERE session_id = $id"
    return database.rows(
        f"WITH {', '.join(definitions)} FROM ({view_query(view)}\n) {only}", **parameters
    )
