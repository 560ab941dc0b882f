"""Groups linked sessions into chains, with what each session cost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec

from ...core.model.cost_sources import common_source
from ...core.model.event import TOKEN_COLUMNS, SessionKey
from ...core.model.handoff_graph import Graph
from ...core.model.session_lookup import require_one, short_ids
from ...store import Database
from ...store.database import Row
from ...store.queries import cache
from ...store.sessions import session_titles

_REASONS = {
    "manual": "a manual link",
    "marker": "a marker",
    "brief": "a brief",
    "runtime": "the runtime's pointer",
    "tool": "another tool's handoff",
    "command": "a command",
    "plan": "its plan",
    "file": "a file that it wrote",
    "paste": "pasted text",
}


class Hop(msgspec.Struct, kw_only=True):
    """One session in a chain."""

    harness: str
    session_id: str
    short_id: str
    """The start of the id, long enough that no other session in the store has it."""
    depth: int
    known: bool = False
    """False for a source that a link names and the store does not have."""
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
    evidence: str
    kind: str
    fidelity: str

    @property
    def reason(self) -> str:
        """Return a few words on why the link exists, and how sure it is."""
        lead = "delegated by" if self.kind == "delegation" else "via"
        sureness = ["verified"] * self.verified + ["inferred"] * (self.fidelity == "inferred")
        return ", ".join([f"{lead} {_REASONS.get(self.evidence, self.evidence)}", *sureness])

    @property
    def source(self) -> SessionKey:
        return self.source_harness, self.source_session_id

    @property
    def target(self) -> SessionKey:
        return self.target_harness, self.target_session_id


class Context(msgspec.Struct):
    """A link of the kind `context`, which passed text to or from a chain without joining it."""

    link: Link
    source: Hop
    target: Hop


class Chain(msgspec.Struct):
    """The sessions that continuations and delegations join. Roots come first."""

    sessions: list[Hop]
    links: list[Link]
    cost_usd: float | None
    """The total cost with subagents, or None unless the cost of every session is known."""
    cost_source: str | None = None
    context: list[Context] = []


def chains(
    database: Database, around: str | None = None, harness: str | None = None
) -> list[Chain]:
    """Return every chain that `harness` is in, oldest first.

    With `around`, return only the chain of the session that has this id or prefix.
    """
    stored = cache.sessions(database)
    every_link = msgspec.convert(cache.links(database), list[Link])
    links = [link for link in every_link if link.kind != "context"]
    pasted = [link for link in every_link if link.kind == "context"]
    started = {key: row["started_at"] for key, row in stored.items()}
    graph = Graph(((link.source, link.target) for link in links), started)
    alone = {link.target for link in pasted}.difference(graph.sessions)
    groups = graph.groups() + [[key] for key in sorted(alone)]
    groups.sort(key=lambda group: started.get(group[0], datetime.max))
    if around is not None:
        titles: dict[SessionKey, str | None] = dict.fromkeys(graph.sessions)
        titles |= session_titles(database)
        chosen = require_one(around, {k: t for k, t in titles.items() if harness in (None, k[0])})
        groups = [next((group for group in groups if chosen in group), [chosen])]
    elif harness:
        groups = [group for group in groups if any(key[0] == harness for key in group)]
    number_of = {key: number for number, group in enumerate(groups) for key in group}
    ends = [key for link in pasted for key in (link.source, link.target)]
    hops = _hops(stored, graph, [*number_of, *ends])
    subagents = _subagents(stored)
    found = [
        _chain([hops[key] for key in group], _with_subagents(group, subagents), stored)
        for group in groups
    ]
    for link in links:
        if link.source in number_of:
            found[number_of[link.source]].links.append(link)
    for link in pasted:
        for number in {number_of[key] for key in (link.source, link.target) if key in number_of}:
            found[number].context.append(Context(link, hops[link.source], hops[link.target]))
    return found


def _chain(
    hops: list[Hop], paid_for: Sequence[SessionKey], stored: Mapping[SessionKey, Row]
) -> Chain:
    """Return the chain of these sessions, with its cost and without its links."""
    chain = Chain(sorted(hops, key=lambda hop: hop.depth), [], None)
    rows = [stored.get(key, {}) for key in paid_for]
    # A subagent that never called a model has no cost, and hides none.
    rows = rows[: len(hops)] + [
        row for row in rows[len(hops) :] if any(map(row.get, TOKEN_COLUMNS))
    ]
    if all(row.get("cost_usd") is not None for row in rows):
        chain.cost_usd = round(sum(row["cost_usd"] for row in rows), 6)
        chain.cost_source = common_source(row["cost_source"] for row in rows)
    return chain


def _subagents(stored: Mapping[SessionKey, Row]) -> dict[SessionKey, list[SessionKey]]:
    spawned: dict[SessionKey, list[SessionKey]] = defaultdict(list)
    for key, row in stored.items():
        if row["relation"] == "subagent":
            spawned[key[0], row["parent_session_id"]].append(key)
    return spawned


def _with_subagents(
    group: list[SessionKey], subagents: Mapping[SessionKey, list[SessionKey]]
) -> list[SessionKey]:
    """Return the sessions, and after them their subagents at any depth."""
    below = (key for session in group for key in Graph.paths_from(session, subagents))
    return list(dict.fromkeys([*group, *below]))


def _hops(
    stored: Mapping[SessionKey, Row], graph: Graph, keys: Sequence[SessionKey]
) -> dict[SessionKey, Hop]:
    depths: dict[SessionKey, int] = {}
    for path in graph.chains():
        depths[path[-1]] = max(len(path) - 1, depths.get(path[-1], 0))
    short = short_ids([session_id for _, session_id in (*stored, *graph.sessions, *keys)])
    return {
        key: msgspec.convert(
            {"harness": key[0], "session_id": key[1], "depth": depths.get(key, 0)}
            | {"short_id": short[key[1]], "known": key in stored}
            | stored.get(key, {}),
            Hop,
        )
        for key in keys
    }
