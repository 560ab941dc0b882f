"""Fill `internal.branches`, from which the view `lineage` puts each session's path together.

Stored paths would grow with the square of a chain's length, and DuckDB would write all of them
again for every new row. So the paths below a root are cut into branches, which hold each session
once. A branch goes on through the child with the most sessions below it, so that a path crosses
few branches whatever the chain's shape.
"""

from collections.abc import Iterator
from itertools import count

import msgspec

from ..core.model.event import SessionKey
from ..core.model.handoff_graph import Graph, Tree
from .database import Database
from .paging import split_by_size

_SESSIONS_AT_ONCE = 50_000


class _Branch(msgspec.Struct):
    """A run of sessions, each of which continues the one before it."""

    number: int
    root_harness: str
    root_session_id: str
    depth: int
    """The depth of its first session."""
    above: list[tuple[int, int]]
    """The branches that lead to it, each as its number and how many of its sessions are passed."""
    harnesses: list[str] = []
    session_ids: list[str] = []


def write_branches(database: Database, graph: Graph) -> None:
    database.run("DELETE FROM internal.branches")
    numbers = count()
    branches = (each for root, tree in graph.trees() for each in _branches(root, tree, numbers))
    for page in split_by_size(branches, lambda branch: len(branch.session_ids), _SESSIONS_AT_ONCE):
        database.insert("internal.branches", page)


def _branches(root: SessionKey, tree: Tree, numbers: Iterator[int]) -> list[_Branch]:
    largest_child = _largest_children(tree)
    branches = [_Branch(next(numbers), *root, depth=0, above=[])]
    places = {root: (branches[0], 0)}
    for session, parent in tree.items():
        branch, length = places[parent]
        if session not in (root, largest_child.get(parent)):
            above = [*branch.above, (branch.number, length)]
            branch = _Branch(next(numbers), *root, branch.depth + length, above)
            branches.append(branch)
        branch.harnesses.append(session[0])
        branch.session_ids.append(session[1])
        places[session] = branch, len(branch.session_ids)
    return branches


def _largest_children(tree: Tree) -> dict[SessionKey, SessionKey]:
    """Return, for each session that has children, the one with the most sessions below it."""
    sizes = dict.fromkeys(tree, 1)
    largest: dict[SessionKey, SessionKey] = {}
    for session, parent in reversed(tree.items()):
        if session != parent:
            sizes[parent] += sizes[session]
            if sizes[session] >= sizes[largest.get(parent, session)]:
                largest[parent] = session
    return largest
