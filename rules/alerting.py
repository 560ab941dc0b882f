"""Raising alerts on what is new since the rules last ran."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta

from ..core.model.channels import IMPORTED, POLL
from ..core.model.times import as_utc, now
from ..store import Database
from .correlation import Hit, is_echo
from .engine import Match, evaluate
from .library import Library

_OLD = timedelta(days=1)
_ANY_NEW_RULE = ""


def raise_alerts(
    database: Database, library: Library, polled: Collection[str]
) -> tuple[list[Match], list[Match]]:
    """Store the new findings. Returns them, and those of them that someone should hear of.

    `polled` names the runtimes that this round read in full, whose first import is thereby over.
    """
    _drop_unfounded_alerts(database)
    matches = list(_not_yet_raised(database, _new_matches(database, library)))
    database.insert("internal.alerts", [_row(database, match) for match in matches])
    imported = {harness for (harness,) in database.run("SELECT harness FROM internal.imported")}
    database.insert("internal.imported", [{"harness": new} for new in set(polled) - imported])
    uncovered = _uncovered_among(database, matches)
    if not library.warnings:  # Otherwise a rule in a broken file has yet to see these events.
        database.run("DELETE FROM internal.uncovered")

    def is_old_news(hit: Hit) -> bool:
        is_first_import = hit.road == POLL.rank and hit.session[0] not in imported
        is_history = is_first_import or hit.road >= IMPORTED or hit.event_id in uncovered
        return is_history and now() - as_utc(hit.timestamp) > _OLD

    return matches, [match for match in matches if not is_old_news(match.last)]


def _uncovered_among(database: Database, matches: list[Match]) -> set[str]:
    """Return the ids of the matches' last events that a newer reader found in old records."""
    if not matches:
        return set()
    found = database.run(
        """SELECT event_id::VARCHAR FROM internal.uncovered
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=[match.last.event_id for match in matches],
    )
    return {event_id for (event_id,) in found}


def _drop_unfounded_alerts(database: Database) -> None:
    """Delete the alerts that rest on an event which has been withdrawn since the rules last ran."""
    database.run(
        """DELETE FROM internal.alerts WHERE alert_id IN (
            SELECT alert_id
            FROM (SELECT alert_id, unnest(event_ids) AS event_id FROM internal.alerts)
            SEMI JOIN (
                FROM events WHERE withdrawn IS NOT NULL
                    AND revision > (SELECT coalesce(min(revision), 0) FROM internal.rule_progress)
            ) USING (event_id)
        )"""
    )


def _new_matches(database: Database, library: Library) -> list[Match]:
    reached: dict[str, int] = dict(database.run("FROM internal.rule_progress"))
    newest = reached.get(_ANY_NEW_RULE, 0)
    rules = library.enabled()
    matches = [
        match
        for after in {reached.get(rule.id, newest) for rule in rules}
        if after < database.revision
        for match in evaluate(
            database, [r for r in rules if reached.get(r.id, newest) == after], after
        )
    ]
    # A rule that is missing while a file is broken may be in that file. It catches up once mended.
    waiting = reached.keys() - library.rules.keys() if library.warnings else set[str]()
    progress = {rule_id: reached[rule_id] for rule_id in waiting}
    progress |= dict.fromkeys([_ANY_NEW_RULE, *(rule.id for rule in rules)], database.revision)
    if progress != reached:
        database.run("DELETE FROM internal.rule_progress")
        rows = [{"rule_id": rule_id, "revision": at} for rule_id, at in progress.items()]
        database.insert("internal.rule_progress", rows)
    return matches


def _not_yet_raised(database: Database, matches: list[Match]) -> Iterator[Match]:
    if not matches:
        return
    raised: set[str] = set()
    roads: dict[tuple[object, ...], list[tuple[int, bool]]] = defaultdict(list)
    for alert_id, *key, road, has_shared_id in database.run(
        """SELECT alert_id::VARCHAR, rule_id, harness, session_id, echo, road, has_shared_id
        FROM internal.alerts WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=list({match.last.session[1] for match in matches}),
    ):
        raised.add(alert_id)
        roads[tuple(key)].append((road, has_shared_id))
    for match in matches:
        hit = match.last
        earlier = roads[match.rule.id, *hit.session, hit.echo]
        twins = (hit._replace(road=road, has_shared_id=shared) for road, shared in earlier)
        if match.alert_id not in raised and not any(is_echo(hit, twin) for twin in twins):
            yield match


def _row(database: Database, match: Match) -> dict[str, object]:
    rule, hit = match.rule, match.last
    return {
        "alert_id": match.alert_id,
        "revision": database.next_revision(),
        "timestamp": hit.timestamp,
        "rule_id": rule.id,
        "title": rule.title,
        "severity": rule.severity,
        "posture": rule.posture,
        "harness": hit.session[0],
        "session_id": hit.session[1],
        "reason": rule.reason,
        "event_ids": [step.event_id for step in match.trail],
        "echo": hit.echo,
        "road": hit.road,
        "has_shared_id": hit.has_shared_id,
    }
