"""Keep the `lineage` table, and each link's derived columns, up to date with the handoffs."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from ..core.model.event import INVOKED, MESSAGE, PROMPT, Session, SessionKey
from ..core.model.handoff_graph import Graph
from ..core.model.links import CONTINUATION, Kind
from .database import Database, Row
from .link_records import Pair
from .sessions import IN_SESSIONS, session_parameters
from .source_history import update_source_histories
from .walks import define_walks, have_walks_missed_sessions

_MAX_STEPS_AT_ONCE = 50_000
"""A chain's paths grow with the square of its length, and the writer has little memory."""


def load_graph(database: Database, kinds: Sequence[Kind] = (CONTINUATION,)) -> Graph:
    """Load the links of these kinds, with the time at which each linked session started."""
    links = database.run(
        """SELECT source_harness, source_session_id, target_harness, target_session_id FROM handoffs
        WHERE list_contains($kinds, kind)""",
        kinds=list(kinds),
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
        WHERE kind = 'continuation' AND session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=[session.session_id for session in sessions],
    )


def rebuild_lineage(database: Database) -> None:
    """Fill the `lineage` table again from the links, and define the macros that walk them."""
    graph = load_graph(database)
    define_walks(database, graph)
    database.run("DELETE FROM lineage")
    rows: list[Row] = []
    steps = 0
    for path in graph.chains():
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


def under_way_since(
    database: Database, sessions: Collection[SessionKey]
) -> dict[SessionKey, tuple[datetime, int]]:
    """Return the time and position of each session's first prompt after its agent had begun."""
    rows = database.run(
        f"""SELECT harness, session_id, timestamp, position FROM (
            SELECT harness, session_id, action, timestamp, position,
                min((timestamp, position)) FILTER (action <> '{PROMPT}')
                    OVER (PARTITION BY harness, session_id) AS first_work
            FROM facts WHERE action IN ('{PROMPT}', '{MESSAGE}', '{INVOKED}') AND {IN_SESSIONS}
        )
        WHERE action = '{PROMPT}' AND first_work IS NOT NULL AND (timestamp, position) > first_work
        ORDER BY timestamp DESC, position DESC""",
        **session_parameters(sessions),
    )
    return {(harness, id_): (timestamp, position) for harness, id_, timestamp, position in rows}


def decide_kinds(database: Database) -> None:
    """Give each link that came without a kind the kind `context` if its session was under way."""
    undecided = "action = 'session.handoff' AND kind IS NULL"
    links = database.run(
        f"""SELECT event_id::VARCHAR, harness, session_id, timestamp, position FROM events
        WHERE {undecided}"""
    )
    if links:
        # A subagent that reads a handoff file takes nothing over, but only here is it known as one.
        database.run(
            f"""DELETE FROM events WHERE {undecided} AND session_id IN (
                SELECT session_id FROM internal.sessions WHERE relation = 'subagent'
            )"""
        )
        since = under_way_since(database, {link[1:3] for link in links})
        database.run(
            f"""UPDATE events SET kind = CASE
                WHEN list_contains($late::VARCHAR[], event_id::VARCHAR) THEN 'context'
                ELSE 'continuation'
            END WHERE {undecided}""",
            late=[link[0] for link in links if link[3:] > since.get(link[1:3], link[3:])],
        )


def continuations(database: Database) -> list[tuple[Pair, datetime]]:
    """Return the links of the kind `continuation`, each with its time, oldest first."""
    rows = database.run(
        """SELECT source_harness, source_session_id, target_harness, target_session_id, linked_at
        FROM handoffs WHERE kind = 'continuation' ORDER BY linked_at, 1, 2, 3, 4"""
    )
    return [(Pair(row[:2], row[2:4]), row[4]) for row in rows]


def update_link_columns(database: Database, *, links_changed: bool = False) -> list[SessionKey]:
    """Bring each link's own columns up to date, and return the sessions that links come from.

    A link that changes takes a new revision, so the rules look at it again. `links_changed` must be
    set after a link was removed, since the depths of the others may then be wrong.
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
            s.directory, s.project, s.repository, kind,
            handoff_depth AS depth,
            -- A link that another Beacon forwarded comes verified already.
            l.verified IS true OR (source_harness, source_session_id, l.harness, l.session_id) IN (
                SELECT (source_harness, source_session_id, harness, session_id)
                FROM internal.brief_uses AS u WHERE u.verified
            ) AS is_verified,
            source_known, source_directory, source_project, source_repository, l.verified
        FROM links AS l
        LEFT JOIN internal.sessions AS s
            ON s.harness = source_harness AND s.session_id = source_session_id
        """
    )
    for link in links:
        link["is_stale"] = link["verified"] != link["is_verified"] or any(
            link[f"source_{name}"] != link[name]
            for name in ("known", "directory", "project", "repository")
        )
    changed: list[Row] = []
    if links_changed or any(link["is_stale"] for link in links):
        depths = load_graph(database).depths()
        for link in links:
            depth = depths.get((link["harness"], link["session_id"]))
            if link["kind"] != CONTINUATION or depth is None:
                depth = depths.get((link["source_harness"], link["source_session_id"]), 0) + 1
            changed += (
                [link | {"depth": depth}] if link["is_stale"] or depth != link["depth"] else []
            )
    if changed:
        database.revise(
            """
            UPDATE events SET
                source_known = link.known, source_directory = link.directory,
                source_project = link.project, source_repository = link.repository,
                handoff_depth = link.depth, verified = link.is_verified,
                revision = $revision + number
            FROM unnest(from_json($links, '[{
                "id": "UUID", "known": "BOOL", "directory": "TEXT", "depth": "INT",
                "project": "TEXT", "repository": "TEXT", "is_verified": "BOOL"
            }]')) WITH ORDINALITY AS given(link, number)
            WHERE event_id = link.id
            """,
            links=msgspec.json.encode(changed).decode(),
        )
    update_source_histories(database, check_all=links_changed)
    if have_walks_missed_sessions(database):
        define_walks(database, load_graph(database))
    return sorted({(link["source_harness"], link["source_session_id"]) for link in links})


def walk_over_public_sessions(database: Database) -> None:
    """Make `define_walks` use the table `sessions`, in a database that holds no events."""
    database.run(
        "DROP TABLE internal.sessions; CREATE VIEW internal.sessions AS FROM main.sessions"
    )
