"""Counts history once where a fork copied it without saying so.

A reader sees one file, so it cannot tell such a copy from an original. It gives each row a
`record_hash` instead. Here, rows of different sessions that have the same hash, action and time
are matched. The session that came first keeps them, and the others become its forks.
"""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from ..core.model.event import COPY, MISREAD, PROMPT, STARTED, Session, SessionKey
from .database import Database
from .deduplication import choose_facts
from .lineage import rebuild_lineage
from .sessions import IN_SESSIONS, replace_sessions, session_parameters, title_by_first_prompt

_RECORDS = f"""(
    SELECT *, hash(harness, action, timestamp, record_hash) AS record FROM events
    WHERE record_hash IS NOT NULL AND action <> '{STARTED}'
        AND withdrawn IS DISTINCT FROM '{MISREAD}'
)"""


def settle_copies(database: Database) -> None:
    """Look for copies among the rows that are new since the last time."""
    after: int = database.value("SELECT coalesce(max(revision), 0) FROM internal.copy_progress")
    if after == database.revision:
        return
    if family := _sessions_to_settle(database, after):
        _rank_sessions(database, family)
        _withdraw_copies(database)
        _move_starts(database)
        _name_parents(database, family)
        database.run("DROP TABLE ranked")
        choose_facts(database, [session_id for _, session_id in family])
        rebuild_lineage(database)
    # Reading a fork from its start offers the first copied prompt as its title again.
    forks = database.run(
        f"""SELECT harness, session_id FROM internal.sessions
        WHERE revision > $after AND title_rank <= 0 AND parent_session_id IS NOT NULL
            AND session_id IN (SELECT session_id FROM events WHERE withdrawn = '{COPY}')""",
        after=after,
    )
    if family or forks:
        title_by_first_prompt(database, {*family, *forks})
    database.run("DELETE FROM internal.copy_progress")
    database.run("INSERT INTO internal.copy_progress VALUES ($now)", now=database.revision)


def _sessions_to_settle(database: Database, after: int) -> set[SessionKey]:
    """Find the sessions that share a new row, and all those that share any row with one of them.

    A session that only grows is not among them, so a parent that goes on after it was forked keeps
    its history. The exception is a session that was nothing but a copy so far.
    """
    only_copies = (
        f"SELECT session_id FROM events WHERE action = '{STARTED}' AND withdrawn = '{COPY}'"
    )
    new_rows = f"revision > $after OR session_id IN ({only_copies})"
    family: set[SessionKey] = set()
    if not (_may_have_a_twin(database, after) or database.run(f"{only_copies} LIMIT 1")):
        return family
    found = _sessions_sharing(database, new_rows, after=after)
    while found != family:
        family = found
        found = _sessions_sharing(database, IN_SESSIONS, **session_parameters(family))
    return family


def _may_have_a_twin(database: Database, after: int) -> bool:
    """Return whether another session has a new row's time and hash. This reads only those times."""
    return database.value(
        """SELECT EXISTS (
            FROM events AS new JOIN events AS other USING (timestamp, record_hash)
            WHERE new.revision > $after AND new.session_id <> other.session_id
        )""",
        after=after,
    )


def _sessions_sharing(database: Database, rows: str, **parameters: object) -> set[SessionKey]:
    return set(
        database.run(
            f"""SELECT DISTINCT harness, session_id FROM {_RECORDS} WHERE record IN (
                SELECT record FROM {_RECORDS}
                WHERE record IN (SELECT record FROM {_RECORDS} WHERE {rows})
                GROUP BY record HAVING min(hash(session_id)) <> max(hash(session_id))
                    -- Another machine has settled the copies among its own sessions.
                    AND (bool_or(origin IS NULL) OR min(origin) <> max(origin))
            )""",
            **parameters,
        )
    )


def _rank_sessions(database: Database, family: Collection[SessionKey]) -> None:
    """Fill the table `ranked` with the family's rows, each with the session that owns its record.

    The order depends on the rows alone, and not on which file was synced first. A subagent never
    comes before a session. Two things give a fork away: it was created after its first rows
    happened, or its copied prompts have the turn of its first own prompt, as in Claude Code.
    Failing those, the first session is the one whose history ends where the other's goes on, or
    that went its own way sooner. A known parent is ranked by the history that it had when its
    first fork was found, so that what it did afterwards cannot make it the fork of its own fork.
    """
    database.run(
        f"""
        CREATE OR REPLACE TEMP TABLE ranked AS
        WITH members AS MATERIALIZED (
            SELECT
                event_id, harness, session_id, action, timestamp, position, turn_id, record,
                prompt_kind, withdrawn, revision,
                count(DISTINCT session_id) OVER (PARTITION BY record) > 1 AS is_shared
            FROM {_RECORDS} WHERE {IN_SESSIONS}
        ), renumbered AS (
            SELECT session_id FROM members
            WHERE action = '{PROMPT}' AND turn_id IS NOT NULL AND prompt_kind = 'typed'
            GROUP BY session_id, turn_id HAVING bool_or(is_shared) AND NOT bool_and(is_shared)
        ), known_forks AS (
            SELECT
                parent_session_id, min(m.revision) FILTER (m.withdrawn IS NOT NULL) AS found_at
            FROM members AS m JOIN internal.sessions USING (harness, session_id)
            LEFT JOIN members AS in_parent
                ON in_parent.session_id = parent_session_id AND in_parent.record = m.record
            WHERE relation = 'fork' GROUP BY m.session_id, parent_session_id
            HAVING bool_and(in_parent.record IS NULL) FILTER (m.withdrawn IS NULL)
        ), first_forked AS (
            SELECT session_id, max(position) AS last_position
            FROM members JOIN (
                SELECT parent_session_id AS session_id, min(found_at) AS found_at
                FROM known_forks GROUP BY ALL
            ) USING (session_id)
            WHERE revision <= found_at GROUP BY ALL
        ), histories AS (
            SELECT
                harness, session_id, min(position) AS first_position,
                list(timestamp ORDER BY position)
                    FILTER (position <= coalesce(last_position, position)) AS times
            FROM members LEFT JOIN first_forked USING (session_id) GROUP BY ALL
        ), created_later AS (
            -- A start that `_move_starts` has moved lies after the first position.
            SELECT harness, session_id, timestamp AS created_at
            FROM events JOIN histories USING (harness, session_id)
            WHERE action = '{STARTED}' AND road = 0
                AND position < first_position AND timestamp > times[1]
        ), places AS (
            SELECT harness, session_id, created_at, row_number() OVER (
                ORDER BY relation IS NOT DISTINCT FROM 'subagent', created_at NULLS FIRST,
                    session_id IN (FROM renumbered), times, session_id
            ) AS place
            FROM histories JOIN internal.sessions USING (harness, session_id)
            LEFT JOIN created_later USING (harness, session_id)
        )
        SELECT *, arg_min(session_id, place) OVER (PARTITION BY record) AS owner
        FROM members JOIN places USING (harness, session_id)
        """,
        **session_parameters(family),
    )


def _withdraw_copies(database: Database) -> None:
    """Withdraw each shared row that another session owns, and restore each that none does."""
    database.revise(
        f"""UPDATE events
        SET withdrawn = CASE WHEN is_copy THEN '{COPY}' END, is_fact = NOT is_copy,
            revision = $revision + number
        FROM (
            SELECT event_id, owner <> session_id AS is_copy, row_number() OVER () AS number
            FROM ranked WHERE is_shared AND is_copy <> (withdrawn IS NOT NULL)
        ) AS changed
        WHERE events.event_id = changed.event_id"""
    )


def _move_starts(database: Database) -> None:
    """Start a fork at its first own row, unless the runtime says when it was created.

    Until it has a row of its own, its start is a copy too.
    """
    database.revise(
        f"""UPDATE events
        SET timestamp = coalesce(first_time, timestamp), position = coalesce(place, position),
            withdrawn = CASE WHEN first_time IS NULL THEN '{COPY}' END,
            is_fact = first_time IS NOT NULL, revision = $revision + number
        FROM (
            SELECT start.event_id, first_time, own.place, row_number() OVER () AS number
            FROM events AS start JOIN (
                SELECT
                    harness, session_id, bool_or(owner <> session_id) AS has_copies,
                    arg_min(timestamp, position) FILTER (owner = session_id) AS first_time,
                    min(position) FILTER (owner = session_id) - 1 AS place
                FROM ranked WHERE created_at IS NULL GROUP BY ALL
            ) AS own USING (harness, session_id)
            WHERE action = '{STARTED}' AND road = 0 AND CASE
                WHEN first_time IS NULL THEN withdrawn IS NULL
                WHEN has_copies THEN withdrawn IS NOT NULL OR position <> own.place
                ELSE withdrawn IS NOT NULL OR position > own.place + 1
            END
        ) AS moved
        WHERE events.event_id = moved.event_id"""
    )


def _name_parents(database: Database, family: Collection[SessionKey]) -> None:
    """Set each fork's parent to the session that owns the last row which it copied."""
    changed: list[tuple[Session, bool]] = []
    for row in database.rows(
        """FROM internal.sessions JOIN (
            SELECT
                harness, session_id,
                arg_max(owner, position) FILTER (owner <> session_id) AS copied_from
            FROM ranked GROUP BY ALL
        ) USING (harness, session_id)
        WHERE relation IS DISTINCT FROM 'subagent'"""
    ):
        session, parent = msgspec.convert(row, Session), row["copied_from"]
        named = session.parent_session_id
        if parent != named and (named is None or (session.harness, named) in family):
            fork = replace(session, parent_session_id=parent, relation=parent and "fork")
            changed.append((fork, row["source_present"]))
    replace_sessions(database, changed)
