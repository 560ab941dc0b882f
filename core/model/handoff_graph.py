"""Finds the chains in the graph of handoffs. Anyone can type a marker, so it may have any shape."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import datetime

from .event import SessionKey

Tree = dict[SessionKey, SessionKey]
"""Maps each session to the one before it on its shortest path from a start, nearest first.

The start maps to itself. Whole paths would grow with the square of a chain's length.
"""


class Graph:
    """A directed graph whose nodes are sessions and whose edges are handoffs."""

    def __init__(
        self, links: Iterable[tuple[SessionKey, SessionKey]], started: Mapping[SessionKey, datetime]
    ) -> None:
        """Build it from `(source, target)` links. A session not in `started` counts as newest."""
        self._started = started
        self.children: dict[SessionKey, list[SessionKey]] = defaultdict(list)
        self.parents: dict[SessionKey, list[SessionKey]] = defaultdict(list)
        for source, target in sorted(set(links)):
            self.children[source].append(target)
            self.parents[target].append(source)
        self.sessions = sorted({*self.children, *self.parents}, key=self._age)

    def roots(self) -> list[SessionKey]:
        """Return the sessions with no source, and the oldest of each cycle that has no way in."""
        roots: list[SessionKey] = []
        reached: set[SessionKey] = set()
        # In this order a session comes after all that lead to it, but for those in its cycle.
        for session in self._sources_first():
            if session not in reached:
                cycle_or_self = self.tree_from(session, self.parents)
                roots.append(min(cycle_or_self, key=self._age))
                reached.update(self.tree_from(session, self.children, avoiding=reached))
        return sorted(roots, key=self._age)

    def trees(self) -> Iterator[tuple[SessionKey, Tree]]:
        """Yield each root, with the shortest paths from it to the sessions below it."""
        for root in self.roots():
            yield root, self.tree_from(root, self.children)

    def depths(self) -> dict[SessionKey, int]:
        """Return the most links behind each session. A cycle is cut where it reaches its root."""
        depths: dict[SessionKey, int] = {}
        order = self._sources_first(self.roots())
        for session in order:
            behind = (depths[p] + 1 for p in self.parents.get(session, ()) if p in depths)
            depths[session] = max(behind, default=0)
        return {
            session: max([depth, *(depths[parent] for parent in self.parents.get(session, ()))])
            for session, depth in depths.items()
        }

    def with_relatives(self, sessions: Iterable[SessionKey]) -> set[SessionKey]:
        """Return these sessions, and all that are linked to them in either direction."""
        wanted = set(sessions)
        return wanted.union(*(group for group in self.groups() if not wanted.isdisjoint(group)))

    def groups(self) -> list[list[SessionKey]]:
        """Return the groups of sessions that are linked in either direction, oldest first."""
        either_way = {
            session: self.children.get(session, []) + self.parents.get(session, [])
            for session in self.sessions
        }
        groups: list[list[SessionKey]] = []
        grouped: set[SessionKey] = set()
        for session in self.sessions:
            if session not in grouped:
                groups.append(sorted(self.tree_from(session, either_way), key=self._age))
                grouped.update(groups[-1])
        return groups

    @staticmethod
    def tree_from(
        start: SessionKey,
        edges: Mapping[SessionKey, list[SessionKey]],
        avoiding: Container[SessionKey] = (),
    ) -> Tree:
        """Return the shortest paths from `start` to the sessions that `edges` lead to."""
        tree = {start: start}
        waiting = deque([start])
        while waiting:
            session = waiting.popleft()
            for neighbour in edges.get(session, ()):
                if neighbour not in tree and neighbour not in avoiding:
                    tree[neighbour] = session
                    waiting.append(neighbour)
        return tree

    def _sources_first(self, starts: Iterable[SessionKey] = ()) -> list[SessionKey]:
        """Return the sessions in reverse post-order of a depth-first walk.

        The walk does not recurse, since chains can be long.
        """
        finished: list[SessionKey] = []
        seen: set[SessionKey] = set()
        walk: list[tuple[SessionKey | None, Iterator[SessionKey]]] = [
            (None, iter([*starts, *self.sessions]))
        ]
        while walk:
            session, rest = walk[-1]
            child = next((child for child in rest if child not in seen), None)
            if child:
                seen.add(child)
                walk.append((child, iter(self.children.get(child, ()))))
            else:
                walk.pop()
                finished += [session] if session else []
        return finished[::-1]

    def _age(self, session: SessionKey) -> tuple[datetime, SessionKey]:
        return self._started.get(session, datetime.max), session
