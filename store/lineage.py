"""Keep the view `lineage`, and each link's derived columns, up to date with the handoffs."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from ..core.model.event import INVOKED, MESSAGE, PROMPT, Session, SessionKey
from ..core.model.handoff_graph import Graph
from ..core.model.links import CONTINUATION, Kind
from .branches import write_branches
from .database import Database, Row
from .link_records import Pair
from .sessions import IN_SESSIONS, session_parameters
from .walks import define_walks, have_walks_missed_sessions


def load_graph(database: Database, kinds: Sequence[Kind] = (CONTINUATION,)) -> Graph:
    """Load the links of these kinds, with the time at which each linked session started."""
    links = _links(database, kinds)
    started = database.run(
        """SELECT harness, session_id, min(timestamp) FROM events
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) AND withdrawn IS NULL GROUP BY ALL""",
        ids=list({session_id for link in links for _, session_id in link}),
    )
    return Graph(links, {(harness, session_id): time for harness, session_id, time in started})


def _links(database: Database, kinds: Sequence[Kind]) -> list[tuple[SessionKey, SessionKey]]:
    rows = database.run(
        """SELECT source_harness, source_session_id, target_harness, target_session_id FROM handoffs
        WHERE list_contains($kinds, kind)""",
        kinds=list(kinds),
    )
    return [(row[:2], row[2:]) for row in rows]


def touches_a_cycle(database: Database, sessions: Sequence[Session]) -> bool:
    """Return whether any of the sessions is in a chain whose root is part of a cycle.

    Only such a root can change without a new link, as the ages of its sessions become known.
    """
    roots = database.run(
        """SELECT DISTINCT root_harness, root_session_id
        FROM (SELECT *, unnest(session_ids) AS session_id FROM internal.branches)
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=[session.session_id for session in sessions],
    )
    return bool(roots) and database.value(
        f"""SELECT count(*) > 0 FROM events
        WHERE action = 'session.handoff' AND withdrawn IS NULL AND kind = 'continuation'
            AND {IN_SESSIONS}""",
        **session_parameters(roots),
    )


def rebuild_lineage(database: Database) -> None:
    """Make the view `lineage`, and the macros that walk the links, agree with the links."""
    graph = load_graph(database)
    define_walks(database, graph)
    write_branches(database, graph)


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


def link_inputs_hash(database: Database) -> int:
    """Return a hash of all that the links' own columns and the inherited titles are made from."""
    return database.value(
        """WITH links AS MATERIALIZED (
            SELECT revision, session_id, source_session_id, source_known FROM events
            WHERE action = 'session.handoff'
        )
        SELECT hash(
            (SELECT sum(hash(revision)) FROM links),
            (SELECT sum(hash(harness, session_id, title, title_rank, origin, directory, project,
                    repository))
                FROM internal.sessions
                WHERE session_id IN (SELECT unnest([session_id, source_session_id]) FROM links)),
            (SELECT count(DISTINCT session_id) FROM events WHERE session_id IN (
                SELECT source_session_id FROM links WHERE source_known IS NOT true)),
            (SELECT sum(hash(u)) FROM internal.brief_uses AS u WHERE verified),
            -- The root of a cycle can change without a new link.
            (SELECT sum(hash(root_harness, root_session_id)) FROM internal.branches
                WHERE depth = 0)
        )"""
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
    depths = load_graph(database).depths() if links else {}
    changed: list[Row] = []
    for link in links:
        depth = depths.get((link["harness"], link["session_id"]))
        if link["kind"] != CONTINUATION or depth is None:
            depth = depths.get((link["source_harness"], link["source_session_id"]), 0) + 1
        if depth != link["depth"] or _is_stale(link):
            changed.append(link | {"depth": depth})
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
    return sorted({(link["source_harness"], link["source_session_id"]) for link in links})


def _is_stale(link: Row) -> bool:
    return link["verified"] != link["is_verified"] or any(
        link[f"source_{name}"] != link[name]
        for name in ("known", "directory", "project", "repository")
    )


def update_walks(database: Database) -> None:
    """Define the macros again if there are new sessions, whose ids may make a prefix ambiguous."""
    if have_walks_missed_sessions(database):
        define_walks(database, Graph(_links(database, (CONTINUATION,)), {}))


def walk_over_public_sessions(database: Database) -> None:
    """Make `define_walks` use the table `sessions`, in a database that holds no events."""
    database.run(
        "DROP TABLE internal.sessions; CREATE VIEW internal.sessions AS FROM main.sessions"
    )
