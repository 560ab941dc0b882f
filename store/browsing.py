"""Pages of sessions and of their events, for reading on a screen."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ..core import event as ev
from ..core.errors import BeaconError
from ..core.event import Event, SessionKey
from ..core.lookup import the_one
from .database import Database, Row
from .events import events_by_id

_UNSHOWN = [ev.STARTED, ev.USAGE, ev.INVOKED, ev.REWOUND]


class Wanted(NamedTuple):
    text: str = ""
    harness: str = ""
    project: str = ""
    since: date | None = None
    until: date | None = None


def sessions_page(
    database: Database, wanted: Wanted, offset: int, limit: int
) -> tuple[list[Row], int]:
    """Newest first, and how many there are in all. Only a search shows subagents."""
    holds_text = """contains(lower(title), $text) OR starts_with(lower(session_id), $text)
        OR session_id IN (
            SELECT session_id FROM facts
            WHERE action IN ('prompt.submitted', 'agent.message', 'command.executed',
                    'file.modified')
                AND contains(lower(coalesce(prompt_text, message_text, command, file_path)), $text)
        )"""
    is_no_subagent = "$text = '' AND relation IS DISTINCT FROM 'subagent'"
    chosen = database.run(
        f"""
        SELECT harness, session_id, count(*) OVER ()
        FROM internal.sessions
        JOIN (
            SELECT harness, session_id, min(timestamp) AS first, max(timestamp) AS last
            FROM facts WHERE session_id <> '' GROUP BY ALL
        ) USING (harness, session_id)
        WHERE $harness IN ('', harness) AND $project IN ('', coalesce(directory, ''))
            AND last >= $since AND first < $until
            AND ({holds_text if wanted.text else is_no_subagent})
        ORDER BY last DESC, harness, session_id LIMIT $limit OFFSET $offset
        """,
        text=wanted.text.lower(),
        harness=wanted.harness,
        project=wanted.project,
        since=datetime.combine(wanted.since or date.min, time()),
        until=datetime.combine(wanted.until, time.max)
        if wanted.until
        else datetime.max - timedelta(1),
        limit=limit,
        offset=offset,
    )
    found = session_rows(database, [(row[0], row[1]) for row in chosen])
    return found, chosen[0][2] if chosen else 0


def session_rows(database: Database, keys: list[SessionKey]) -> list[Row]:
    """Rows of `sessions`, in the order of `keys`, with how many links lead in and out."""
    rows = database.rows(
        """
        WITH links AS MATERIALIZED (FROM handoffs)
        SELECT s.*,
            (SELECT count(*) FROM links WHERE target_session_id = s.session_id) AS links_in,
            (SELECT count(*) FROM links WHERE source_session_id = s.session_id) AS links_out
        FROM sessions AS s WHERE list_contains($ids::VARCHAR[], session_id)
        """,
        ids=[key[1] for key in keys],
    )
    by_key = {(row["harness"], row["session_id"]): row for row in rows}
    return [by_key[key] for key in keys if key in by_key]


def filter_choices(database: Database) -> tuple[list[str], list[str]]:
    """The runtimes and the projects that the store has."""
    ((harnesses, projects),) = database.run(
        """SELECT list_sort(list(DISTINCT harness)), list_sort(list(DISTINCT directory))
        FROM internal.sessions WHERE session_id <> ''"""
    )
    return harnesses or [], list(filter(None, projects or []))


def stored_session(database: Database, wanted: str, harness: str | None) -> SessionKey:
    rows = database.run(
        """SELECT harness, session_id, title FROM internal.sessions
        WHERE starts_with(session_id, $id) AND harness = coalesce($harness, harness)""",
        id=wanted,
        harness=harness,
    )
    return the_one(wanted, {(row[0], row[1]): row[2] for row in rows})


def timeline_page(
    database: Database, key: SessionKey, offset: int, limit: int
) -> tuple[list[Event], int]:
    """Its events in order, without bookkeeping, and how many there are in all."""
    chosen = database.run(
        """SELECT event_id::VARCHAR, count(*) OVER () FROM facts
        WHERE harness = $harness AND session_id = $id AND NOT list_contains($unshown, action)
        ORDER BY position, timestamp LIMIT $limit OFFSET $offset""",
        harness=key[0],
        id=key[1],
        unshown=_UNSHOWN,
        limit=limit,
        offset=offset,
    )
    events = events_by_id(database, [row[0] for row in chosen], key[1])
    return [events[row[0]] for row in chosen], chosen[0][1] if chosen else 0


def files_of(database: Database, key: SessionKey) -> list[Row]:
    return database.rows(
        """SELECT file_path, count(*) AS changes, arg_max(file_operation, position) AS operation
        FROM facts WHERE harness = $harness AND session_id = $id AND action = 'file.modified'
        GROUP BY ALL ORDER BY changes DESC, file_path""",
        harness=key[0],
        id=key[1],
    )


def children_of(database: Database, key: SessionKey) -> list[Row]:
    return database.rows(
        """SELECT harness, session_id, title, relation FROM internal.sessions
        WHERE harness = $harness AND parent_session_id = $id ORDER BY session_id""",
        harness=key[0],
        id=key[1],
    )


def one_session(database: Database, key: SessionKey) -> Row:
    if not (rows := session_rows(database, [key])):
        raise BeaconError(f"the session {key[1]} has no events yet. Run `beacon sync`.")
    return rows[0]
