"""Keep the `lineage` table, and each link's derived columns, up to date with the handoffs."""

from collections.abc import Sequence

import msgspec

from ..core.model.event import Session, SessionKey
from ..core.model.handoff_graph import Graph
from .database import Database, Row

_MAX_STEPS_AT_ONCE = 50_000
"""A chain's paths grow with the square of its length, and the writer has little memory."""


def load_graph(database: Database) -> Graph:
    """Load every link, with the time at which each linked session started."""
    links = database.run(
        "SELECT source_harness, source_session_id, target_harness, target_session_id FROM handoffs"
    )
    started = database.run(
        """SELECT harness, session_id, min(timestamp) FROM events
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) AND withdrawn IS NULL GROUP BY ALL""",
        ids=list({session_id for link in links for session_id in (link[1], link[3])}),
    )
    return Graph(
        (((link[0], link[1]), (link[2], link[3])) for link in links),
        {(harness, session_id): time for harness, session_id, time in started},
    )


def touches_a_cycle(database: Database, sessions: Sequence[Session]) -> bool:
    """Return whether any of the sessions is in a chain whose root is part of a cycle.

    Only such a root can change without a new link, as the ages of its sessions become known.
    """
    return database.value(
        """SELECT count(*) > 0 FROM lineage JOIN handoffs
            ON target_harness = root_harness AND target_session_id = root_session_id
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=[session.session_id for session in sessions],
    )


def rebuild_lineage(database: Database) -> None:
    """Fill the `lineage` table again from the links."""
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
        if steps >= _MAX_STEPS_AT_ONCE:
            database.insert("lineage", rows)
            rows, steps = [], 0
    database.insert("lineage", rows)


def decide_kinds(database: Database) -> None:
    """Give a kind to each link that came without one."""
    database.run(
        "UPDATE events SET kind = 'continuation' WHERE action = 'session.handoff' AND kind IS NULL"
    )


def update_link_columns(database: Database) -> list[SessionKey]:
    """Bring each link's own columns up to date, and return the sessions that links come from.

    A link that changes takes a new revision, so the rules look at it again.
    """
    links = database.rows(
        """
        WITH links AS MATERIALIZED (
            FROM events WHERE action = 'session.handoff' AND withdrawn IS NULL
        )
        SELECT
            event_id::VARCHAR AS id, l.harness, l.session_id, source_harness, source_session_id,
            coalesce(source_known OR s.session_id IN (
                SELECT session_id FROM events
                WHERE session_id IN (
                    SELECT source_session_id FROM links WHERE source_known IS NOT true
                )
            ), false) AS known,
            s.directory, s.project,
            handoff_depth AS depth,
            -- A link that another Beacon forwarded comes verified already.
            l.verified IS true OR (source_harness, source_session_id, l.harness, l.session_id) IN (
                SELECT (source_harness, source_session_id, harness, session_id)
                FROM internal.brief_uses AS u WHERE u.verified
            ) AS is_verified,
            source_known, source_directory, source_project, l.verified
        FROM links AS l
        LEFT JOIN internal.sessions AS s
            ON s.harness = source_harness AND s.session_id = source_session_id
        """
    )
    for link in links:
        stored = [
            link[c] for c in ("source_known", "source_directory", "source_project", "verified")
        ]
        current = [link[c] for c in ("known", "directory", "project", "is_verified")]
        link["is_stale"] = stored != current
    changed: list[Row] = []
    if any(link["is_stale"] for link in links):
        depths = load_graph(database).depths()
        for link in links:
            depth = depths[link["harness"], link["session_id"]]
            changed += (
                [link | {"depth": depth}] if link["is_stale"] or depth != link["depth"] else []
            )
    if changed:
        database.revise(
            """
            UPDATE events SET
                source_known = link.known, source_directory = link.directory,
                source_project = link.project, handoff_depth = link.depth, verified = link.is_verified,
                revision = $revision + number
            FROM unnest(from_json($links, '[{
                "id": "UUID", "known": "BOOL", "directory": "TEXT", "depth": "INT",
                "project": "TEXT", "is_verified": "BOOL"
            }]')) WITH ORDINALITY AS given(link, number)
            WHERE event_id = link.id
            """,
            links=msgspec.json.encode(changed).decode(),
        )
    return sorted({(link["source_harness"], link["source_session_id"]) for link in links})


def walk_sql(direction: str) -> str:
    """Return the table function behind `ancestors(id)`, with "up", or `descendants(id)`."""
    return f"internal.walk(id, '{direction}')"


def walk_over_public_sessions(database: Database) -> None:
    """Make those functions use the table `sessions`, in a database that holds no events."""
    database.run(
        "DROP TABLE internal.sessions; CREATE VIEW internal.sessions AS FROM main.sessions"
    )
