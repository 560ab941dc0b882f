"""Keeping the `lineage` table true to the links."""

from collections.abc import Sequence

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


def link_sources(database: Database) -> list[SessionKey]:
    found = database.run("SELECT DISTINCT source_harness, source_session_id FROM handoffs")
    return sorted((harness, session_id) for harness, session_id in found)
