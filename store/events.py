"""Stored rows as events again."""

from collections.abc import Collection

import msgspec

from ..core.event import Event
from .database import Database, Row


def events_where(database: Database, condition: str, **parameters: object) -> list[Event]:
    """In the order in which they happened within each session."""
    rows = database.rows(
        f"""SELECT * REPLACE (event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id)
        FROM events WHERE {condition} ORDER BY position, timestamp""",
        **parameters,
    )
    return as_events(rows)


def as_events(rows: list[Row]) -> list[Event]:
    for row in rows:
        row["attributes"] = row["attributes"] and msgspec.json.decode(row["attributes"])
    return msgspec.convert(rows, list[Event])


def events_by_id(
    database: Database, ids: Collection[str], session_id: str | None = None
) -> dict[str, Event]:
    condition = "event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)"
    # Naming the session lets DuckDB skip nearly all of the table.
    condition += " AND ($session IS NULL OR session_id = $session)"
    found = events_where(database, condition, ids=list(ids), session=session_id) if ids else []
    return {event.event_id: event for event in found}
