"""Answers the rules' questions on how sessions are related, and loads the links only if asked."""

from collections.abc import Collection, Iterable
from functools import cached_property

from ..core.model.event import SessionKey
from ..core.model.handoff_graph import Graph
from ..core.model.links import KINDS
from ..store import Database
from ..store.lineage import load_graph
from ..store.rule_inputs import chain_links


class Lineage:
    """The links between sessions, as they are while the rules run once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ancestors: dict[SessionKey, Collection[SessionKey]] = {}

    def ancestors(self, session: SessionKey) -> Collection[SessionKey]:
        """Return the session, and those that it descends from through links of any kind."""
        if session not in self._ancestors:
            self._ancestors[session] = set(Graph.tree_from(session, self._graph.parents))
        return self._ancestors[session]

    def family_of(self, session: SessionKey) -> SessionKey:
        """Return a key that is the same for all the sessions that links of any kind connect."""
        return self._families.get(session, session)

    def with_relatives(self, sessions: Collection[SessionKey]) -> set[SessionKey]:
        return self._graph.with_relatives(sessions) if sessions else set()

    def chain_of(self, session: SessionKey) -> SessionKey:
        """Return a key that is the same for all the sessions of a chain, and their subagents."""
        return self._chains.get(session, session)

    def members_of(self, chains: Collection[object]) -> list[SessionKey]:
        """Return the linked sessions for which `chain_of` gives one of these keys."""
        return [session for session, chain in self._chains.items() if chain in chains]

    @cached_property
    def _graph(self) -> Graph:
        return load_graph(self._database, KINDS)

    @cached_property
    def _families(self) -> dict[SessionKey, SessionKey]:
        return first_of_each(self._graph.groups())

    @cached_property
    def _chains(self) -> dict[SessionKey, SessionKey]:
        return first_of_each(Graph(chain_links(self._database), {}).groups())


def first_of_each(groups: Iterable[list[SessionKey]]) -> dict[SessionKey, SessionKey]:
    """Return the first session of its group, for each session."""
    return {session: group[0] for group in groups for session in group}
