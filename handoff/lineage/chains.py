"""Groups linked sessions into chains, with what each session cost."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import msgspec

from ...core.model.event import TOKEN_COLUMNS, SessionKey
from ...core.model.handoff_graph import Graph
from ...core.model.session_lookup import require_one, short_ids
from ...core.model.text import money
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
    """The cost with subagents, without that of `unpriced_tokens`. It is None if all are such."""
    cost_source: str | None = None
    context: list[Context] = []
    tokens: int = 0
    unpriced_tokens: int = 0

    @property
    def title(self) -> str | None:
        """Return the task, which is the title of the first session that has one."""
        return next((hop.title for hop in self.sessions if hop.title), None)

    @property
    def updated_at(self) -> datetime | None:
        return max((hop.updated_at for hop in self.sessions if hop.updated_at), default=None)

    @property
    def cost_in_words(self) -> str:
        if not (self.tokens or self.cost_usd):
            return "no usage recorded"
        if not self.unpriced_tokens:
            return money(self.cost_usd)
        if not self.cost_usd:
            return money(None)
        return f"{money(self.cost_usd)} and {self.unpriced_tokens:,} unpriced tokens"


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
    alone = {link.target for link in pasted}
    if around is not None:
        titles: dict[SessionKey, str | None] = dict.fromkeys(graph.sessions)
        titles |= session_titles(database)
        chosen = require_one(around, {k: t for k, t in titles.items() if harness in (None, k[0])})
        roots, totals = cache.chains(database, [chosen])
        root = roots.get(chosen, chosen)
        groups = {root: _groups(graph, {*alone, chosen}, roots, started)[root]}
    else:
        roots, totals = cache.chains(database, [*graph.sessions, *alone])
        groups = {
            root: group
            for root, group in _groups(graph, alone, roots, started).items()
            if not harness or any(key[0] == harness for key in group)
        }
    number_of = {key: number for number, group in enumerate(groups.values()) for key in group}
    ends = [key for link in pasted for key in (link.source, link.target)]
    hops = _hops(stored, graph, [*number_of, *ends])
    found = [
        _chain([hops[key] for key in group], totals.get(root, {})) for root, group in groups.items()
    ]
    for link in links:
        if link.source in number_of:
            found[number_of[link.source]].links.append(link)
    for link in pasted:
        for number in {number_of[key] for key in (link.source, link.target) if key in number_of}:
            found[number].context.append(Context(link, hops[link.source], hops[link.target]))
    return found


def _groups(
    graph: Graph,
    alone: Collection[SessionKey],
    roots: Mapping[SessionKey, SessionKey],
    started: Mapping[SessionKey, datetime],
) -> dict[SessionKey, list[SessionKey]]:
    """Return the sessions to show of each chain, oldest first, by the chain's root.

    A subagent is shown only if it has a link of its own, or is among `alone`.
    """
    groups: dict[SessionKey, set[SessionKey]] = defaultdict(set)
    for key in (*graph.sessions, *alone):
        root = roots.get(key, key)
        groups[root] |= {key, root}

    def age(key: SessionKey) -> tuple[datetime, SessionKey]:
        return started.get(key, datetime.max), key

    ordered = {root: sorted(group, key=age) for root, group in groups.items()}
    return dict(sorted(ordered.items(), key=lambda item: age(item[1][0])))


def _chain(hops: list[Hop], totals: Row) -> Chain:
    """Return the chain of these sessions, with its row of the view `chains` and without links."""
    return Chain(
        sorted(hops, key=lambda hop: hop.depth),
        [],
        totals.get("cost_usd"),
        totals.get("cost_source"),
        tokens=sum(totals.get(column, 0) for column in TOKEN_COLUMNS),
        unpriced_tokens=totals.get("unpriced_tokens", 0),
    )


def _hops(
    stored: Mapping[SessionKey, Row], graph: Graph, keys: Sequence[SessionKey]
) -> dict[SessionKey, Hop]:
    depths: dict[SessionKey, int] = {}
    for root, tree in graph.trees():
        from_root = {root: -1}
        for key, before in tree.items():
            from_root[key] = from_root[before] + 1
            depths[key] = max(from_root[key], depths.get(key, 0))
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
