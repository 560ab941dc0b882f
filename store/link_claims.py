"""Stores what the search for links has found, and how far it has got."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from ..core.model.event import Event, SessionKey
from ..core.model.links import CONTINUATION, INFERRED, Evidence, Kind
from .database import Database
from .link_records import Pair


class Item(NamedTuple):
    """A passage, plan or file that was handed over."""

    key: str
    max_targets: int
    """If more sessions than this were given it, it is boilerplate, and links none of them."""


class Claim(msgspec.Struct, frozen=True):
    """A reason to link two sessions, found at one event of the later one."""

    event_id: str
    harness: str
    session_id: str
    timestamp: datetime
    position: int
    source_harness: str
    source_session_id: str
    evidence: Evidence
    kind: Kind
    item: str | None = None
    max_targets: int | None = None

    @classmethod
    def at(
        cls,
        event: Event,
        source: SessionKey,
        evidence: Evidence,
        kind: Kind,
        item: Item | None = None,
    ) -> "Claim":
        place = event.timestamp, event.position
        key, limit = item or (None, None)
        return cls(event.event_id, *event.session, *place, *source, evidence, kind, key, limit)

    @classmethod
    def of(cls, link: Event, event: Event, kind: Kind) -> "Claim":
        """Make a claim for a link that the event states. `kind` is used if the link has none."""
        evidence = msgspec.convert(link.evidence, Evidence)
        return cls.at(event, link.source, evidence, CONTINUATION if link.kind else kind)

    @property
    def pair(self) -> Pair:
        return Pair((self.source_harness, self.source_session_id), (self.harness, self.session_id))


class SearchProgress(NamedTuple):
    """The row of `internal.link_progress`."""

    revision: int
    old_until: int
    infers: bool


def search_progress(database: Database, *, infers: bool) -> SearchProgress:
    """Return how far the search has got. It starts again when inference is turned on or off."""
    rows = database.run("FROM internal.link_progress")
    progress = SearchProgress(*rows[0]) if rows else SearchProgress(0, 0, infers)
    if progress.infers == infers:
        return progress
    database.run("DELETE FROM internal.fingerprints; DELETE FROM internal.link_claims")
    return SearchProgress(0, progress.revision or progress.old_until, infers)


def save_search_progress(database: Database, progress: SearchProgress) -> None:
    database.run("DELETE FROM internal.link_progress")
    database.run(
        "INSERT INTO internal.link_progress VALUES ($revision, $old_until, $infers)",
        **progress._asdict(),
    )


def replace_claims(
    database: Database, since: datetime, until: datetime, claims: Sequence[Claim]
) -> bool:
    """Replace the claims in a span of time. Return True if there were any, or are now.

    A claim on a pruned session stays, since the text that it rests on can no longer be compared.
    """
    deleted = database.value(
        """DELETE FROM internal.link_claims
        WHERE timestamp >= $since AND timestamp < $until
            AND source_session_id NOT IN (
                SELECT session_id FROM internal.tombstones WHERE until IS NOT NULL
            )""",
        since=since,
        until=until,
    )
    database.insert("internal.link_claims", claims)
    return bool(deleted or claims)


def drop_orphaned_claims(database: Database) -> None:
    """Delete the claims at deleted events, and those inferred from a session that is gone."""
    database.run(
        """DELETE FROM internal.link_claims
        WHERE event_id NOT IN (SELECT event_id FROM events) OR (
            list_contains($inferred, evidence) AND (source_harness, source_session_id)
                NOT IN (SELECT (harness, session_id) FROM internal.sessions)
        )""",
        inferred=list(INFERRED),
    )


def best_claims(database: Database) -> dict[Pair, Claim]:
    """Return the strongest, and then the earliest, claim on each pair. Boilerplate is left out."""
    rows = database.rows(
        """SELECT * REPLACE (event_id::VARCHAR AS event_id) FROM internal.link_claims
        WHERE item IS NULL OR item IN (
            SELECT item FROM internal.link_claims GROUP BY item
            HAVING count(DISTINCT session_id) <= min(max_targets)
        )
        ORDER BY internal.evidence_rank(evidence) DESC, timestamp DESC, position DESC"""
    )
    return {claim.pair: claim for claim in msgspec.convert(rows, list[Claim])}


class Parent(NamedTuple):
    """The session that another was forked from or spawned by."""

    key: SessionKey
    spawned: bool
    is_stored: bool


def parents(database: Database) -> dict[SessionKey, Parent]:
    """Return the parent of each fork and subagent."""
    rows = database.run(
        """SELECT harness, session_id, parent_session_id, relation = 'subagent',
            parent_session_id IN (SELECT session_id FROM internal.sessions)
        FROM internal.sessions WHERE parent_session_id IS NOT NULL"""
    )
    return {(harness, id_): Parent((harness, up), *rest) for harness, id_, up, *rest in rows}
