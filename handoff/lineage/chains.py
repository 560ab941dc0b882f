"""Groups linked sessions into chains, with what each session cost."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec

from ...core.model.cost_sources import common_source
from ...core.model.event import SessionKey
from ...core.model.handoff_graph import Graph
from ...core.model.session_lookup import require_one, short_ids
from ...store import Database
from ...store.database import Row
from ...store.queries import cache
from ...store.sessions import session_titles


class Hop(msgspec.Struct, kw_only=True):
    """One session in a chain."""

    harness: str
    session_id: str
    short_id: str
    """The start of the id, long enough that no other session in the store has it."""
    depth: int
    known: bool = False
    """False for a source that a marker names and the store does not have."""
    title: str | None = None
    directory: str | None = None
    started_at: datetime | None = None
    updated_at: datetime | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None
    cost_source: str | None = None

    @property
    def key(self) -> SessionKey:
        return self.harness, self.session_id

    @property
    def tokens(self) -> int:
        fresh = self.input_tokens + self.output_tokens
        return fresh + self.cache_read_tokens + self.cache_write_tokens


class Link(msgspec.Struct):
    """One handoff from a source session to a target session."""

    source_harness: str
    source_session_id: str
    target_harness: str
    target_session_id: str
    linked_at: datetime
    collection_methods: list[str]
    verified: bool

    @property
    def source(self) -> SessionKey:
        return self.source_harness, self.source_session_id

    @property
    def target(self) -> SessionKey:
        return self.target_harness, self.target_session_id


class Chain(msgspec.Struct):
    """The sessions that links join, in either direction. Roots come first."""

    sessions: list[Hop]
    links: list[Link]
    cost_usd: float | None
    """The total cost, or None unless the cost of every session is known."""
    cost_source: str | None = None


def chains(
    database: Database, around: str | None = None, harness: str | None = None
) -> list[Chain]:
    """Return every chain that `harness` is in, oldest first.

    With `around`, return only the chain of the session that has this id or prefix.
    """
    stored = cache.sessions(database)
    links = msgspec.convert(cache.links(database), list[Link])
    started = {key: row["started_at"] for key, row in stored.items()}
    graph = Graph(((link.source, link.target) for link in links), started)
    groups = graph.groups()
    if around is not None:
        titles: dict[SessionKey, str | None] = dict.fromkeys(graph.sessions)
        titles |= session_titles(database)
        chosen = require_one(around, {k: t for k, t in titles.items() if harness in (None, k[0])})
        groups = [next((group for group in groups if chosen in group), [chosen])]
    elif harness:
        groups = [group for group in groups if any(key[0] == harness for key in group)]
    hops = _hops(stored, graph, [key for group in groups for key in group])
    number_of = {key: number for number, group in enumerate(groups) for key in group}
    links_of: list[list[Link]] = [[] for _ in groups]
    for link in links:
        if link.source in number_of:
            links_of[number_of[link.source]].append(link)
    return [
        _chain(sorted((hops[key] for key in group), key=lambda hop: hop.depth), own_links)
        for group, own_links in zip(groups, links_of, strict=True)
    ]


def _chain(hops: list[Hop], links: list[Link]) -> Chain:
    costs = [hop.cost_usd for hop in hops if hop.cost_usd is not None]
    if len(costs) < len(hops):
        return Chain(hops, links, None)
    return Chain(hops, links, round(sum(costs), 6), common_source(hop.cost_source for hop in hops))


def _hops(
    stored: Mapping[SessionKey, Row], graph: Graph, keys: Sequence[SessionKey]
) -> dict[SessionKey, Hop]:
    depths: dict[SessionKey, int] = {}
    for path in graph.chains():
        depths[path[-1]] = max(len(path) - 1, depths.get(path[-1], 0))
    short = short_ids([session_id for _, session_id in (*stored, *graph.sessions)])
    return {
        key: msgspec.convert(
            {"harness": key[0], "session_id": key[1], "depth": depths.get(key, 0)}
            | {"short_id": short[key[1]], "known": key in stored}
            | stored.get(key, {}),
            Hop,
        )
        for key in keys
    }
