"""Tell the rules which sessions belong together, and where events have changed."""

from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from .database import Database


class Change(NamedTuple):
    """The earliest time at which the events of one session have changed."""

    session: SessionKey
    host: str
    project: str
    timestamp: datetime


def chain_links(database: Database) -> list[tuple[SessionKey, SessionKey]]:
    """Return the links that make up chains, and a link from each subagent's parent to it."""
    links = database.run(
        """SELECT source_harness, source_session_id, target_harness, target_session_id
        FROM handoffs WHERE kind <> 'context'
        UNION ALL
        SELECT harness, parent_session_id, harness, session_id FROM internal.sessions
        WHERE relation = 'subagent' AND parent_session_id IS NOT NULL"""
    )
    return [((link[0], link[1]), (link[2], link[3])) for link in links]


def changed_actions(database: Database, after: int) -> set[str]:
    """Return the actions of the events that have a later revision."""
    rows = database.run("SELECT DISTINCT action FROM events WHERE revision > $after", after=after)
    return {action for (action,) in rows}


def changed_links(database: Database, after: int) -> list[tuple[SessionKey, SessionKey]]:
    """Return the source and target of each link added, changed or withdrawn since that revision."""
    links = database.run(
        """SELECT source_harness, source_session_id, harness, session_id FROM events
        WHERE revision > $after AND action = 'session.handoff'""",
        after=after,
    )
    return [((link[0], link[1]), (link[2], link[3])) for link in links]


def deleted_sessions(database: Database) -> list[SessionKey]:
    """Return the sessions that were forgotten, pruned or excluded."""
    return database.run("SELECT DISTINCT harness, session_id FROM internal.tombstones")


def changed_subagents(database: Database, after: int) -> set[SessionKey]:
    return set(
        database.run(
            """SELECT harness, session_id FROM internal.sessions
            WHERE revision > $after AND relation = 'subagent'""",
            after=after,
        )
    )


def have_projects_changed(database: Database, after: int) -> bool:
    """Return whether stored events have moved to another project since that revision."""
    return database.value("SELECT projects_revision FROM internal.store") > after


def changes_since(database: Database, after: int) -> list[Change]:
    """Return how far back in each session the rows with a later revision have an effect.

    A tool's result takes the place of its start, and a runtime's running total can price all of
    the session's earlier calls.
    """
    rows = database.run(
        """WITH changed AS MATERIALIZED (
            SELECT session_id, call_id, action FROM events WHERE revision > $after
        )
        SELECT harness, session_id, coalesce(host, ''), coalesce(project, ''), min(timestamp)
        FROM events
        WHERE session_id IN (SELECT session_id FROM changed) AND (
            revision > $after
            OR call_id IN (SELECT call_id FROM changed WHERE call_id <> '')
            OR session_id IN (SELECT session_id FROM changed WHERE action = 'cost.running_total')
        )
        GROUP BY ALL""",
        after=after,
    )
    return [Change((harness, session_id), *rest) for harness, session_id, *rest in rows]


def earliest_change(database: Database, after: int) -> datetime | None:
    """Return the earliest time among the events that have a later revision."""
    return database.value("SELECT min(timestamp) FROM events WHERE revision > $after", after=after)
