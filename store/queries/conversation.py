"""Fetch one session for `beacon show`, and find the event that an id on the command line means."""

import re
from datetime import datetime
from typing import NamedTuple

import msgspec

from ...core.errors import BeaconError
from ...core.model import event as ev
from ...core.model.event import Event, Session, SessionKey
from ..database import Database, Row
from ..delete import Tombstone
from ..events import rows_with_ids
from ..paging import split_condition

SHORTEST_EVENT_PREFIX = 8
_BOOKKEEPING = (ev.STARTED, ev.USAGE, ev.RUNNING_COST, ev.HANDOFF, ev.INTERNAL)

_IN_SESSION = "harness = $harness AND session_id = $id"
_MAX_LISTED = 10
_UUID_SHAPE = "00000000-0000-0000-0000-000000000000"
# A long session is too slow to load with all seventy columns.
_COLUMNS = """event_id, fact_id, is_fact, timestamp, action, harness, session_id,
    category, collection_method, position, road, directory, prompt_text, delegated, message_text,
    tool_name, call_id, tool_input, command, exit_code, failed, file_path, file_operation,
    mcp_server, mcp_tool, superseded, truncated"""
# A text that is cut ends with its hash, so that it still equals only the same text.
_OUTLINE_COLUMNS = """event_id, fact_id, is_fact, timestamp, action, harness, session_id, category,
    collection_method, position, road, directory, delegated, tool_name, call_id, exit_code, failed,
    file_path, superseded, if(tool_input IS NULL, NULL, '') AS tool_input, """ + ", ".join(
    f"if(strlen({name}) > 400, left({name}, 400) || hash({name}), {name}) AS {name}"
    for name in ("prompt_text", "message_text", "command")
)

_latest_outline: list[tuple[object, list[Event]]] = []


class Extent(NamedTuple):
    """When a stored session began and ended, and how many of its events had their text cut."""

    started_at: datetime | None
    updated_at: datetime | None
    cut: int


def sessions_by_key(database: Database) -> dict[SessionKey, Session]:
    """Return every stored session, without the totals that make the view `sessions` slow."""
    rows = database.rows(
        """SELECT harness, session_id, title, directory, branch, parent_session_id, relation,
            source_path, project
        FROM internal.sessions WHERE session_id <> ''"""
    )
    return {(row["harness"], row["session_id"]): Session(**row) for row in rows}


def tombstones(database: Database) -> list[Tombstone]:
    return [Tombstone(**row) for row in database.rows("FROM internal.tombstones")]


def conversation_events(database: Database, key: SessionKey, *, whole: bool) -> list[Event]:
    """Return the session's facts in order, without bookkeeping, and with only what is shown.

    Outputs, diffs and thinking are loaded only with `whole`. The start of a call is left out if
    its result repeats all of it.
    """
    columns = f"{_COLUMNS}, output, diff" if whole else _COLUMNS
    return _facts(database, key, columns, with_thinking=whole)


def outline_events(database: Database, key: SessionKey, *, with_thinking: bool) -> list[Event]:
    """Return what `conversation_events` does, with just enough text to tell them apart.

    A reader turns many pages of one session, so the latest outline is kept until a row changes.
    """
    state = database.run(
        f"""SELECT (SELECT store_id FROM internal.store),
            sum(hash(event_id, revision, is_fact, superseded, position))
        FROM events WHERE {_IN_SESSION}""",
        harness=key[0],
        id=key[1],
    )
    for known, events in _latest_outline:
        if known == (state, with_thinking):
            return events
    events = _facts(database, key, _OUTLINE_COLUMNS, with_thinking=with_thinking)
    _latest_outline[:] = [((state, with_thinking), events)]
    return events


def outline_event(database: Database, event_id: str) -> Event | None:
    """Return a stored event of any kind, in the form that `outline_events` gives."""
    rows = database.run(
        f"""SELECT to_json(shown) FROM (
            SELECT {_OUTLINE_COLUMNS} FROM events WHERE {rows_with_ids(database, [event_id])}
        ) AS shown"""
    )
    return msgspec.json.decode(rows[0][0], type=Event) if rows else None


def _facts(
    database: Database, key: SessionKey, columns: str, *, with_thinking: bool
) -> list[Event]:
    # Thousands of rows are decoded from JSON more quickly than they are made from dicts.
    decode = msgspec.json.Decoder(Event).decode
    events: list[Event] = []
    for part in split_condition(database, _IN_SESSION, harness=key[0], id=key[1]):
        rows = database.run(
            f"""SELECT to_json(shown) FROM (
                SELECT {columns} FROM events WHERE {part}
            ) AS shown
            WHERE is_fact AND NOT list_contains($unshown, action) AND NOT (
                action = '{ev.INVOKED}' AND coalesce(command, file_path) IS NOT NULL
                AND tool_input IS NULL AND coalesce(call_id, '') IN (
                    SELECT call_id FROM events WHERE {_IN_SESSION} AND is_fact AND call_id <> ''
                        AND action IN ('{ev.COMMAND}', '{ev.READ}', '{ev.MODIFIED}')
                )
            )""",
            harness=key[0],
            id=key[1],
            unshown=[*_BOOKKEEPING] if with_thinking else [*_BOOKKEEPING, ev.REASONING],
        )
        events += [decode(row) for (row,) in rows]
    # Each channel numbers its own positions, so only time can order a mix of channels.
    if len({event.road for event in events}) > 1:
        return sorted(events, key=lambda event: (event.timestamp, event.position))
    return sorted(events, key=lambda event: (event.position, event.timestamp))


def extent(database: Database, key: SessionKey) -> Extent:
    (row,) = database.run(
        f"""SELECT min(timestamp), max(timestamp), count(*) FILTER (truncated) FROM events
        WHERE {_IN_SESSION} AND is_fact AND action <> '{ev.RUNNING_COST}'""",
        harness=key[0],
        id=key[1],
    )
    return Extent(*row)


def copied_ids(database: Database, key: SessionKey) -> set[str]:
    """Return the ids of the events that the session only copied from another."""
    rows = database.run(
        f"SELECT event_id::VARCHAR FROM events WHERE {_IN_SESSION} AND withdrawn = '{ev.COPY}'",
        harness=key[0],
        id=key[1],
    )
    return {event_id for (event_id,) in rows}


def links_of_session(database: Database, key: SessionKey) -> list[Row]:
    """Return the rows of `handoffs` that lead to the session or from it, oldest first."""
    # With an OR in place of the union, DuckDB would read every link.
    return database.rows(
        """SELECT source_harness, source_session_id, target_harness, target_session_id, kind,
            evidence
        FROM (
            FROM handoffs WHERE source_harness = $harness AND source_session_id = $id
            UNION FROM handoffs WHERE target_harness = $harness AND target_session_id = $id
        )
        ORDER BY linked_at, source_session_id, target_session_id""",
        harness=key[0],
        id=key[1],
    )


def event_prefix(given: str) -> str:
    """Return the start of an id as it is stored, or raise an error if it cannot be one."""
    prefix = given.strip().lower()
    shape = re.sub("[0-9a-f]", "0", prefix)
    if len(prefix) < SHORTEST_EVENT_PREFIX or not _UUID_SHAPE.startswith(shape):
        raise BeaconError(
            f'"{given}" is not the id of an event or an alert. Give the first '
            f"{SHORTEST_EVENT_PREFIX} or more characters of one, as `beacon search` and "
            "`beacon alerts` print them."
        )
    return prefix


def events_meant_by(database: Database, prefix: str) -> dict[str, SessionKey]:
    """Return the events whose id starts with `prefix`, and the last event of each such alert."""
    rest = _UUID_SHAPE[len(prefix) :]
    rows = database.run(
        f"""SELECT event_id::VARCHAR, harness, session_id FROM events
        WHERE event_id BETWEEN $low::UUID AND $high::UUID
        UNION SELECT event_ids[-1]::VARCHAR, harness, session_id FROM internal.alerts
        WHERE alert_id IN (
            SELECT coalesce(replaced_by, alert_id) FROM internal.alerts
            WHERE alert_id BETWEEN $low::UUID AND $high::UUID
        )
        ORDER BY ALL LIMIT {_MAX_LISTED}""",
        low=prefix + rest,
        high=prefix + rest.replace("0", "f"),
    )
    return {event_id: (harness, session_id) for event_id, harness, session_id in rows}
