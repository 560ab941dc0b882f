"""Keeping the `lineage` table true to the links."""

from collections.abc import Sequence

import msgspec

from ..core.event import Session, SessionKey
from ..core.graph import Graph
from .database import Database, Row

_MOST_STEPS_AT_ONCE = 50_000
"""A chain's paths grow with the square of its length, and the writer has little memory."""


def load_graph(database: Database) -> Graph:
    links = database.run(
        "SELECT source_harness, source_session_id, target_harness, target_session_id FROM handoffs"
    )
    started = database.run(
        """SELECT harness, session_id, min(timestamp) FROM events
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY ALL""",
        ids=list({session_id for link in links for session_id in (link[1], link[3])}),
    )
    return Graph(
        (((link[0], link[1]), (link[2], link[3])) for link in links),
        {(harness, session_id): time for harness, session_id, time in started},
    )


def touches_a_cycle(database: Database, sessions: Sequence[Session]) -> bool:
    """Whether a root may have moved. Only a cycle's can, as its sessions' ages become known."""
    return database.value(
        """SELECT count(*) > 0 FROM lineage JOIN handoffs
            ON target_harness = root_harness AND target_session_id = root_session_id
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=[session.session_id for session in sessions],
    )


def rebuild_lineage(database: Database) -> None:
    database.run("DELETE FROM lineage")
    rows: list[Row] = []
    steps = 0
    for path in load_graph(database).chains():
        rows.append(
            {
                "root_harness": path[0][0],
                "root_session_id": path[0][1],
                "harness": path[-1][0],
                "session_id": path[-1][1],
                "depth": len(path) - 1,
                "path": [session_id for _, session_id in path],
            }
        )
        steps += len(path)
        if steps >= _MOST_STEPS_AT_ONCE:
            database.insert("lineage", rows)
            rows, steps = [], 0
    database.insert("lineage", rows)


def describe_links(database: Database) -> list[SessionKey]:
    """Bring each link's own columns up to date, and return the sessions that links come from.

    A link that changes takes a new revision, so the rules look at it again.
    """
    links = database.run(
        """
        WITH links AS MATERIALIZED (FROM events WHERE action = 'session.handoff')
        SELECT
            event_id::VARCHAR, l.harness, l.session_id, source_harness, source_session_id,
            s.session_id IN (
                SELECT session_id FROM events
                WHERE session_id IN (
                    SELECT source_session_id FROM links WHERE source_known IS NOT true
                )
            ) OR source_known,
            s.directory, source_known, source_directory, handoff_depth
        FROM links AS l
        LEFT JOIN internal.sessions AS s
            ON s.harness = source_harness AND s.session_id = source_session_id
        """
    )
    is_reshaped = any(link[-1] is None or bool(link[5]) != link[7] for link in links)
    depths = load_graph(database).depths() if is_reshaped else {}
    changed = [
        {"id": event_id, "known": now[0], "directory": now[1], "depth": now[2]}
        for event_id, harness, session_id, _, _, known, directory, *before in links
        for now in [[bool(known), directory, depths.get((harness, session_id), before[2])]]
        if now != before
    ]
    if changed:
        database.revise(
            """
            UPDATE events SET
                source_known = link.known, source_directory = link.directory,
                handoff_depth = link.depth, revision = $revision + number
            FROM unnest(from_json(
                $links, '[{"id": "UUID", "known": "BOOL", "directory": "TEXT", "depth": "INT"}]'
            )) WITH ORDINALITY AS given(link, number)
            WHERE event_id = link.id
            """,
            links=msgspec.json.encode(changed).decode(),
        )
    return sorted({(link[3], link[4]) for link in links})
