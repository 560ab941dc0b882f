"""Define the macros `ancestors` and `descendants`, with the store's links written into them.

DuckDB looks for a macro's tables in the caller's current database. A macro that read tables would
fail in a copy that is attached under another name, or would answer from another copy.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from itertools import takewhile

import msgspec

from ..core.model.event import SessionKey
from ..core.model.handoff_graph import Graph
from .database import Database, quoted
from .sql import walk_sql


def define_walks(
    database: Database, graph: Graph, hosts: Mapping[SessionKey, str | None] | None = None
) -> None:
    """Define both macros over the graph. With `hosts`, they also have a column `host`."""
    stored = [each for (each,) in database.run("SELECT session_id FROM internal.sessions")]
    numbers = {session: number for number, session in enumerate(sorted(graph.sessions), 1)}
    shared = {
        "sessions": [(*key, hosts.get(key)) if hosts else key for key in numbers],
        "similar_ids": _similar_ids({session_id for _, session_id in numbers}, stored),
        "longest": max(map(len, graph.groups()), default=0),
    }
    for name, edges in (("ancestors", graph.parents), ("descendants", graph.children)):
        steps = [(numbers[start], numbers[end]) for start, ends in edges.items() for end in ends]
        literal = quoted(msgspec.json.encode(shared | {"steps": steps}).decode())
        database.run(walk_sql(name, literal, "" if hosts is None else ", session[3] AS host"))
    database.run("UPDATE internal.store SET sessions_in_walks = $count", count=len(stored))


def have_walks_missed_sessions(database: Database) -> bool:
    """Return whether sessions were added since, whose ids may make a prefix ambiguous."""
    return database.value(
        """SELECT sessions_in_walks <> (SELECT count(*) FROM internal.sessions)
            AND EXISTS (FROM internal.branches)
        FROM internal.store"""
    )


def _similar_ids(linked: Collection[str], stored: Collection[str]) -> list[str]:
    """Return enough of the other ids to tell whether a prefix names only a linked session.

    The ids that share most with a linked one sort next to it. Each is cut where it differs.
    """
    others = set(stored).difference(linked)
    ordered, similar = sorted(others), set[str]()
    lengths = set(map(len, others)) - {0}
    for session_id in linked:
        similar |= others.intersection(session_id[:end] for end in lengths)
        at = bisect_left(ordered, session_id)
        for other in ordered[max(at - 1, 0) : at + 1]:
            shared = takewhile(
                lambda pair: pair[0] == pair[1], zip(session_id, other, strict=False)
            )
            end = len(list(shared)) + 1
            similar.add(other if end >= len(other) else f"{other[:end]}…")
    return sorted(similar)
