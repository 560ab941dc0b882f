"""Keep each link's `chain_cost_usd` and `source_read_secret` up to date.

Both describe the earlier sessions as they were at the time of the link. Work that those sessions
do later changes neither, so an ordinary sync finds nothing to compute.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

import msgspec

from ..core.model import event as ev
from ..core.model.event import SessionKey
from .database import Database
from .sessions import IN_SESSIONS, session_parameters

_IS_A_LINK = f"action = '{ev.HANDOFF}' AND withdrawn IS NULL"
_READ_A_SECRET = f"""redacted
    AND action IN ('{ev.READ}', '{ev.COMMAND}', '{ev.MCP}', '{ev.COMPLETED}', '{ev.FAILED}')"""
# Costs are added as whole numbers of this unit, so that a sum does not depend on its order.
_UNITS = 10**9

Edges = Mapping[SessionKey, list[SessionKey]]


class _History(NamedTuple):
    """What the sessions before a link had done. None stands for unknown."""

    cost_usd: float | None
    read_secret: bool | None


class _Link(NamedTuple):
    event_id: str
    revision: int
    timestamp: datetime
    source: SessionKey
    target: SessionKey
    kind: str
    is_source_known: bool
    stored: _History


class _Change(NamedTuple):
    """The time from which a session's history has changed."""

    since: datetime
    session: SessionKey
    is_news: bool
    """This is false if a newer reader only corrected what was stored."""


def update_source_histories(
    database: Database, *, check_all: bool = False, also_changed: Collection[SessionKey] = ()
) -> None:
    """Compute the links that the new rows can affect, or all of them after rows were deleted.

    `also_changed` has sessions whose history changed without a new row of their own. A link whose
    values change takes a new revision, so the rules look at it again.
    """
    if not (latest := database.value(f"SELECT max(timestamp) FROM events WHERE {_IS_A_LINK}")):
        return
    prices = database.value("SELECT coalesce(bit_xor(hash(p)), 0) FROM internal.prices AS p")
    progress = database.run("SELECT revision, prices FROM internal.history_progress")
    if not progress:
        # These links are either new in this transaction, or were stored before an upgrade.
        links = _load_links(database)
        _write(database, _changed(database, _Family(database, links), links), revises=False)
    else:
        ((after, earlier_prices),) = progress
        changes = _changes(database, after, latest)
        changes += [_Change(datetime.min, key, is_news=False) for key in also_changed]
        check_all = check_all or prices != earlier_prices
        if changes or check_all:
            _revise(database, _load_links(database), after, changes, check_all)
    if progress != [(database.revision, prices)]:
        database.run("DELETE FROM internal.history_progress")
        database.run(
            "INSERT INTO internal.history_progress VALUES ($revision, $prices)",
            revision=database.revision,
            prices=prices,
        )


def _revise(
    database: Database, links: list[_Link], after: int, changes: list[_Change], check_all: bool
) -> None:
    family = _Family(database, links)

    def affected_by(some: Iterable[_Change]) -> list[_Link]:
        since = family.changed_since(some)
        return [
            link
            for link in links
            if link.revision > after or since.get(link.source, datetime.max) <= link.timestamp
        ]

    changed = _changed(database, family, links if check_all else affected_by(changes))
    # New prices or a corrected reader say nothing new about a link that the rules have seen.
    seen = database.value("SELECT coalesce(max(revision), 0) FROM internal.rule_progress")
    with_news = set(affected_by(change for change in changes if change.is_news))
    database.insert(
        "internal.uncovered",
        [{"event_id": k.event_id} for k in changed.keys() - with_news if k.revision <= seen],
    )
    _write(database, changed, revises=True)


def _load_links(database: Database) -> list[_Link]:
    rows = database.run(
        f"""SELECT event_id::VARCHAR, revision, timestamp, source_harness, source_session_id,
            harness, session_id, kind, source_known IS true, chain_cost_usd, source_read_secret
        FROM events WHERE {_IS_A_LINK}"""
    )
    return [_Link._make((*r[:3], r[3:5], r[5:7], *r[7:9], _History(*r[9:]))) for r in rows]


def _changes(database: Database, after: int, until: datetime) -> list[_Change]:
    """Return the changes since a revision that can matter to a link made no later than `until`."""
    rows = database.run(
        f"""SELECT min(since), harness, session_id, is_news FROM (
            SELECT
                harness, session_id,
                -- A link brings in other sessions, and a running total prices earlier calls.
                CASE WHEN action IN ('{ev.HANDOFF}', '{ev.RUNNING_COST}') THEN '-infinity'
                    ELSE timestamp END AS since,
                withdrawn IS DISTINCT FROM '{ev.MISREAD}'
                    AND event_id NOT IN (FROM internal.uncovered) AS is_news
            FROM events
            WHERE revision > $after AND (
                action IN ('{ev.HANDOFF}', '{ev.RUNNING_COST}', '{ev.USAGE}') OR {_READ_A_SECRET}
            )
            -- A session may turn out to be a subagent after its events were stored.
            UNION ALL
            SELECT harness, session_id, timestamp, true FROM events
            WHERE revision <= $after AND session_id IN (
                SELECT session_id FROM internal.sessions
                WHERE revision > $after AND relation = 'subagent'
            )
        )
        WHERE since <= $until GROUP BY ALL""",
        after=after,
        until=until,
    )
    return [_Change(row[0], row[1:3], row[3]) for row in rows]


class _Family:
    """Which sessions came before which, and which worked for which, as subagents or delegates."""

    def __init__(self, database: Database, links: Collection[_Link]) -> None:
        subagents = database.run(
            """SELECT harness, parent_session_id, session_id FROM internal.sessions
            WHERE relation = 'subagent' AND parent_session_id IS NOT NULL"""
        )
        hired = [((harness, parent), (harness, child)) for harness, parent, child in subagents]
        hired += [(link.source, link.target) for link in links if link.kind == "delegation"]
        continued = [(link.source, link.target) for link in links if link.kind == "continuation"]
        self._workers, self._employers = _both_ways(hired)
        self._later, self._earlier = _both_ways(hired + continued)

    def behind(self, link: _Link) -> set[SessionKey]:
        """Return the link's source and its ancestors, with all who worked for them."""
        ancestors = _reach([link.source], self._earlier)
        return ancestors | _reach(ancestors, self._workers, {link.target})

    def behind_any(self, links: Iterable[_Link]) -> set[SessionKey]:
        return _reach(_reach((link.source for link in links), self._earlier), self._workers)

    def changed_since(self, changes: Iterable[_Change]) -> dict[SessionKey, datetime]:
        """Return the time of the earliest change behind each session that has one behind it."""
        since: dict[SessionKey, datetime] = {}
        for change in sorted(changes):
            employers = _reach([change.session], self._employers)
            since |= dict.fromkeys(_reach(employers, self._later, since.keys()), change.since)
        return since


def _both_ways(pairs: Iterable[tuple[SessionKey, SessionKey]]) -> tuple[Edges, Edges]:
    forwards: dict[SessionKey, list[SessionKey]] = defaultdict(list)
    backwards: dict[SessionKey, list[SessionKey]] = defaultdict(list)
    for first, second in pairs:
        forwards[first].append(second)
        backwards[second].append(first)
    return forwards, backwards


def _reach(
    starts: Iterable[SessionKey], edges: Edges, avoiding: Collection[SessionKey] = ()
) -> set[SessionKey]:
    """Return the starting sessions and all that the edges lead to."""
    reached: set[SessionKey] = set()
    waiting = list(starts)
    while waiting:
        if (session := waiting.pop()) not in reached and session not in avoiding:
            reached.add(session)
            waiting += edges.get(session, ())
    return reached


def _changed(database: Database, family: _Family, links: list[_Link]) -> dict[_Link, _History]:
    """Return the new history of each of these links whose stored one is out of date."""
    if not links:
        return {}
    sessions = family.behind_any(links)
    spending = _spending(database, sessions)
    first_secrets = {
        row[:2]: row[2]
        for row in database.run(
            f"""SELECT harness, session_id, min(timestamp) FROM events
            WHERE {_READ_A_SECRET} AND withdrawn IS NULL AND {IN_SESSIONS} GROUP BY ALL""",
            **session_parameters(sessions),
        )
    }
    pruned = set(
        database.run("SELECT harness, session_id FROM internal.tombstones WHERE until IS NOT NULL")
    )

    def history(link: _Link) -> _History:
        behind = family.behind(link)
        spent = [
            totals[calls - 1]
            for times, totals in map(spending.__getitem__, behind & spending.keys())
            if (calls := bisect_right(times, link.timestamp))
        ]
        cost = round(sum(spent) / _UNITS, 6) if spent else None
        has_read = any(first_secrets[s] <= link.timestamp for s in behind & first_secrets.keys())
        if not behind.isdisjoint(pruned):
            # Pruning deletes the rows, but what they showed stays true.
            cost = max((c for c in (cost, link.stored.cost_usd) if c is not None), default=None)
            return _History(cost, has_read or link.stored.read_secret)
        return _History(cost, has_read if has_read or link.is_source_known else None)

    return {link: new for link in links if (new := history(link)) != link.stored}


def _spending(
    database: Database, sessions: Collection[SessionKey]
) -> dict[SessionKey, tuple[list[datetime], list[int]]]:
    """Return the times of each session's priced calls, and its total cost after each."""
    rows = database.run(
        f"""SELECT harness, session_id,
            list(timestamp ORDER BY timestamp), list(cost_usd ORDER BY timestamp)
        FROM usage WHERE isfinite(cost_usd * {_UNITS}) AND {IN_SESSIONS} GROUP BY ALL""",
        **session_parameters(sessions),
    )
    return {
        (harness, session_id): (times, list(accumulate(round(cost * _UNITS) for cost in costs)))
        for harness, session_id, times, costs in rows
    }


def _write(database: Database, histories: Mapping[_Link, _History], *, revises: bool) -> None:
    if not histories:
        return
    rows = [{"id": link.event_id} | history._asdict() for link, history in histories.items()]
    revision = ", revision = $revision + number" if revises else ""
    (database.revise if revises else database.run)(
        f"""UPDATE events
        SET chain_cost_usd = link.cost_usd, source_read_secret = link.read_secret {revision}
        FROM unnest(from_json(
            $links, '[{{"id": "UUID", "cost_usd": "DOUBLE", "read_secret": "BOOL"}}]'
        )) WITH ORDINALITY AS given(link, number)
        WHERE event_id = link.id""",
        links=msgspec.json.encode(rows).decode(),
    )
