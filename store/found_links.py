"""Makes the links in `events` agree with the search's claims and with the user's choices.

A link that is written here has the digest 0, which tells it from one that a channel reported.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from ..core.model.event import HANDOFF, MISREAD, UNLINKED, Event
from ..core.model.links import Kind, link_from
from ..core.model.times import now, to_store_time
from .database import Database
from .deduplication import choose_facts
from .events import events_where, events_without_text
from .inherited_titles import inherit_titles
from .lineage import continuations, link_inputs_hash, rebuild_lineage, update_link_columns
from .link_claims import Claim, SearchProgress, best_claims
from .link_records import Continuations, LinkChoices, Pair
from .sessions import IN_SESSIONS, session_parameters
from .source_history import update_source_histories

_OLD = timedelta(days=1)
_PULLED = "SELECT (harness, session_id) FROM internal.sessions WHERE origin IS NOT NULL"


class _StoredLink(NamedTuple):
    event_id: str
    evidence: str
    kind: str
    timestamp: datetime
    withdrawn: str | None
    is_found: bool


def settle_links(database: Database, progress: SearchProgress | None = None) -> None:
    """Add, replace and withdraw links. `progress` says where the search that just ran began."""
    stored, choices = _stored_links(database), LinkChoices.load()
    wanted = {
        pair: claim
        for pair, claim in best_claims(database).items()
        if pair not in choices.unlinked and not any(map(_outweighs_claims, stored[pair]))
    }
    missing = [claim for pair, claim in wanted.items() if not _is_stored(claim, stored[pair])]
    manual = _new_manual_claims(database, choices, stored)
    unlinked, unfounded = list[str](), list[str]()
    for pair, links in stored.items():
        for link in links:
            if pair in choices.unlinked and not link.withdrawn:
                unlinked.append(link.event_id)
            elif pair not in wanted and not link.withdrawn and not _outweighs_claims(link):
                unfounded.append(link.event_id)
    if not (missing or manual or unlinked or unfounded):
        return
    _withdraw(database, unlinked, UNLINKED)
    _withdraw(database, unfounded, MISREAD)
    added = _add_links(database, {claim.pair: claim for claim in (*missing, *manual)})
    if progress:
        _keep_old_links_quiet(database, added, progress)
    if manual:
        choose_facts(database, [claim.session_id for claim in manual])
    rebuild_lineage(database)
    update_link_columns(database)
    # A delegation that is gone no longer shows for whom its target worked.
    gone = {*unlinked, *unfounded, *added}
    employers = {
        pair.source
        for pair, links in stored.items()
        if any(link.kind == "delegation" and link.event_id in gone for link in links)
    }
    update_source_histories(database, also_changed=employers)


def links_state(database: Database) -> str:
    """Return a value that changes if `update_link_columns` or `publish_links` has work to do."""
    return f"{link_inputs_hash(database)} {len(Continuations.load().links)}"


def publish_links(database: Database) -> None:
    """Update what follows from the continuations: inherited titles, and the copy for briefs."""
    links = continuations(database)
    inherit_titles(database, [pair for pair, _ in links])
    Continuations(links=links).save()


def _stored_links(database: Database) -> dict[Pair, list[_StoredLink]]:
    links: dict[Pair, list[_StoredLink]] = defaultdict(list)
    for row in database.run(
        f"""SELECT source_harness, source_session_id, harness, session_id,
            event_id::VARCHAR, evidence, kind, timestamp, withdrawn, digest = 0
        FROM events WHERE action = '{HANDOFF}'"""
    ):
        links[Pair(row[:2], row[2:4])].append(_StoredLink._make(row[4:]))
    return links


def _outweighs_claims(link: _StoredLink) -> bool:
    """Return whether a channel or the user, and not the search, decides about the link's pair."""
    if link.withdrawn:
        return link.withdrawn == UNLINKED
    return link.evidence == "manual" or not link.is_found


def _is_stored(claim: Claim, links: list[_StoredLink]) -> bool:
    wanted = claim.evidence, claim.kind, claim.timestamp, None
    return any((k.evidence, k.kind, k.timestamp, k.withdrawn) == wanted for k in links)


def _new_manual_claims(
    database: Database, choices: LinkChoices, stored: dict[Pair, list[_StoredLink]]
) -> list[Claim]:
    """Return a claim, at its target's first event, for each manual link that is not stored."""
    new: list[tuple[Pair, Kind]] = [
        (pair, kind)
        for pair, kind in choices.linked
        if not any(
            (k.evidence, k.kind, k.withdrawn) == ("manual", kind, None) for k in stored[pair]
        )
    ]
    if not new:
        return []
    firsts = events_where(
        database,
        f"""event_id IN (
            SELECT arg_min(event_id, (timestamp, position)) FROM facts
            WHERE action <> '{HANDOFF}' AND {IN_SESSIONS} GROUP BY harness, session_id
        )""",
        **session_parameters([pair.target for pair, _ in new]),
    )
    first_of = {event.session: event for event in firsts}
    return [
        Claim.at(first_of[pair.target], pair.source, "manual", kind)
        for pair, kind in new
        if pair.target in first_of
    ]


def _withdraw(database: Database, event_ids: list[str], reason: str) -> None:
    if event_ids:
        database.revise(
            f"""UPDATE events
            SET withdrawn = $reason, is_fact = false, record_hash = NULL,
                -- A link into one of this machine's sessions is its to withdraw, for all machines.
                origin = CASE WHEN (harness, session_id) IN ({_PULLED}) THEN origin END,
                revision = $revision + number
            FROM unnest($ids::VARCHAR[]) WITH ORDINALITY AS given(id, number)
            WHERE event_id = given.id::UUID""",
            ids=event_ids,
            reason=reason,
        )


def _add_links(database: Database, claims: dict[Pair, Claim]) -> dict[str, str]:
    """Store a link for each claim. Return the id of each link's event, by the link's own id."""
    if not claims:
        return {}
    events = events_without_text(database, {claim.event_id for claim in claims.values()})
    links = {claim: _link_for(claim, events[claim.event_id]) for claim in claims.values()}
    database.run(
        "DELETE FROM events WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)",
        ids=[link.event_id for link in links.values()],
    )
    database.insert(
        "events",
        [
            msgspec.to_builtins(link) | {"digest": 0, "revision": database.next_revision()}
            for link in links.values()
        ],
    )
    # A link that is inferred into a pulled session is not forwarded, as its machine finds it too.
    database.run(
        """UPDATE events AS e SET origin = s.origin FROM internal.sessions AS s
        WHERE e.harness = s.harness AND e.session_id = s.session_id AND s.origin IS NOT NULL
            AND event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=[link.event_id for link in links.values() if link.evidence != "manual"],
    )
    return {link.event_id: claim.event_id for claim, link in links.items()}


def _link_for(claim: Claim, event: Event) -> Event:
    link = link_from(event, claim.pair.source, claim.evidence, claim.kind)
    # The id stays the same when a transcript's prompt takes the place of a hook's.
    link.event_id, link.record_hash = link.fact_id, None
    link.project, link.repository = event.project, event.repository
    return link


def _keep_old_links_quiet(
    database: Database, links: dict[str, str], progress: SearchProgress
) -> None:
    """Mark the links that were found in old history, so that alerts on them are not sent."""
    database.run(
        """INSERT INTO internal.uncovered
        SELECT link::UUID
        FROM (SELECT unnest($links::VARCHAR[]) AS link, unnest($events::VARCHAR[]) AS id)
        JOIN events ON event_id = id::UUID
        WHERE revision <= $old_until OR (revision <= $searched AND timestamp < $old)
            OR event_id IN (FROM internal.uncovered)""",
        links=list(links),
        events=list(links.values()),
        old_until=progress.old_until if not progress.revision else 0,
        searched=progress.revision,
        old=to_store_time(now() - _OLD),
    )
