"""Load stored rows as `Event` objects, and write edits to them back."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from ..core.model.event import Event
from .database import Database, Row
from .paging import HAS_AN_ID, TEXT_COLUMNS, has_its_share_of_a_page, pages_of

_MAX_ROWID_LOOKUPS = 1000


def events_where(database: Database, condition: str, **parameters: object) -> list[Event]:
    """Return the events that match the SQL condition, in their order within each session."""
    rows = event_rows(database, condition, **parameters)
    return sorted(as_events(rows), key=lambda event: (event.position, event.timestamp))


def event_rows(database: Database, condition: str, **parameters: object) -> list[Row]:
    """Return the matching rows in any order, since DuckDB has no room to sort long text."""
    return database.rows(
        f"""SELECT * REPLACE (event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id)
        FROM events WHERE {condition}""",
        **parameters,
    )


def each_event_where(database: Database, condition: str, **parameters: object) -> Iterator[Event]:
    """Yield what `events_where` returns, with only one page of it in memory."""
    ids = database.run(
        f"SELECT event_id::VARCHAR FROM events WHERE {condition} ORDER BY position, timestamp",
        **parameters,
    )
    for page in pages_of(database, ids, lambda row: row):
        yield from events_by_id(database, [event_id for (event_id,) in page]).values()


def update_events(database: Database, events: Sequence[Event], columns: Sequence[str]) -> None:
    """Write these columns of the events to the store.

    Each row keeps its digest, so that reading its source again does not undo the change.
    """
    if not events:
        return
    # The table always has the same columns, since `insert` remembers them by its name.
    database.run("CREATE TEMP TABLE edits AS FROM events LIMIT 0")
    database.insert("edits", [{c: getattr(e, c) for c in ("event_id", *columns)} for e in events])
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


def column_by_id(database: Database, sql: str, ids: Collection[str]) -> dict[str, Any]:
    """Return the value of a SQL expression for each of these events."""
    if not ids:
        return {}
    condition, parameters = picking(database, ids)
    query = f"SELECT event_id::VARCHAR, {sql} FROM events WHERE {condition}"
    return dict(database.run(query, **parameters))


def with_command(database: Database, rows: Sequence[Row]) -> Iterator[Row]:
    """Yield a copy of each row with its event's `command`, which is loaded a page at a time."""
    for page in pages_of(database, rows, lambda row: [str(row["event_id"])], ["command"]):
        commands = column_by_id(database, "command", [str(row["event_id"]) for row in page])
        yield from (row | {"command": commands[str(row["event_id"])]} for row in page)


def events_by_id(database: Database, ids: Collection[str]) -> dict[str, Event]:
    if not ids:
        return {}
    condition, parameters = picking(database, ids)
    return {event.event_id: event for event in events_where(database, condition, **parameters)}


def events_without_text(database: Database, ids: Collection[str]) -> dict[str, Event]:
    """Return these events by id, without their text, so that any number fit in memory."""
    rows = database.rows(
        f"""SELECT * EXCLUDE ({", ".join(TEXT_COLUMNS)})
            REPLACE (event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id)
        FROM events WHERE {HAS_AN_ID}""",
        ids=list(ids),
    )
    return {event.event_id: event for event in msgspec.convert(rows, list[Event])}


def events_if_short(database: Database, ids: Collection[str]) -> dict[str, Event] | None:
    """Return what `events_by_id` does, or None if these events might not fit in one page.

    This reads their text once, whereas measuring them with `pages_of` first reads it twice.
    """
    if not ids or len(ids) > _MAX_ROWID_LOOKUPS:
        return None
    condition = f"{rows_with_ids(database, ids)} AND {has_its_share_of_a_page(len(ids))}"
    events = {event.event_id: event for event in events_where(database, condition)}
    return events if len(events) == len(ids) else None


def picking(database: Database, ids: Collection[str]) -> tuple[str, dict[str, object]]:
    """Return the quickest SQL condition that picks these events, and its parameters."""
    if len(ids) > _MAX_ROWID_LOOKUPS:
        return HAS_AN_ID, {"ids": list(ids)}
    return rows_with_ids(database, ids), {}


def rows_with_ids(database: Database, ids: Collection[str]) -> str:
    """Return a condition that picks these events by `rowid`.

    With it, DuckDB need not decompress the text of all the other rows.
    """
    rows = database.run(
        f"SELECT rowid FROM events WHERE {HAS_AN_ID}",
        ids=list(ids),
    )
    return f"rowid IN ({', '.join(str(number) for (number,) in rows) or 'NULL'})"
