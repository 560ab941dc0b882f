"""Load stored rows as `Event` objects, and write edits to them back."""

from collections.abc import Collection, Sequence

import msgspec

from ..core.model.event import Event
from .database import Database, Row

_HAS_AN_ID = "event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)"
_MAX_ROWID_LOOKUPS = 1000


def events_where(database: Database, condition: str, **parameters: object) -> list[Event]:
    """Return the events that match the SQL condition, in their order within each session."""
    rows = database.rows(
        f"""SELECT * REPLACE (event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id)
        FROM events WHERE {condition} ORDER BY position, timestamp""",
        **parameters,
    )
    return as_events(rows)


def update_events(database: Database, events: Sequence[Event], columns: Sequence[str]) -> None:
    """Write these columns of the events to the store.

    Each row keeps its digest, so that reading its source again does not undo the change.
    """
    if not events:
        return
    listed = ", ".join(columns)
    database.run(f"CREATE TEMP TABLE edits AS SELECT event_id, {listed} FROM events LIMIT 0")
    database.insert("edits", events)
    database.revise(
        f"""UPDATE events
        SET revision = $revision + number, {", ".join(f"{c} = edit.{c}" for c in columns)}
        FROM (SELECT *, row_number() OVER () AS number FROM edits) AS edit
        WHERE events.event_id = edit.event_id""",
    )
    # The next search for links makes them again, from the new text.
    database.run("DELETE FROM internal.fingerprints WHERE event_id IN (SELECT event_id FROM edits)")
    database.run("DROP TABLE edits")


def as_events(rows: list[Row]) -> list[Event]:
    """Convert rows of `events` to objects. The rows' `attributes` are decoded in place."""
    for row in rows:
        row["attributes"] = row["attributes"] and msgspec.json.decode(row["attributes"])
    return msgspec.convert(rows, list[Event])


def events_by_id(database: Database, ids: Collection[str]) -> dict[str, Event]:
    if len(ids) > _MAX_ROWID_LOOKUPS:
        found = events_where(database, _HAS_AN_ID, ids=list(ids))
    else:
        found = events_where(database, rows_with_ids(database, ids)) if ids else []
    return {event.event_id: event for event in found}


def rows_with_ids(database: Database, ids: Collection[str]) -> str:
    """Return a condition that picks these events by `rowid`.

    With it, DuckDB need not decompress the text of all the other rows.
    """
    rows = database.run(
        f"SELECT rowid FROM events WHERE {_HAS_AN_ID}",
        ids=list(ids),
    )
    return f"rowid IN ({', '.join(str(number) for (number,) in rows) or 'NULL'})"
