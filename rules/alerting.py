"""Raises alerts on the events that are new since the rules last ran."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta

from ..core.model.channels import IMPORTED, POLL
from ..core.model.times import as_utc, now
from ..store import Database
from ..store.alerts import add_alerts, alerts_in_sessions, delete_alerts_on_withdrawn_events
from ..store.rule_progress import (
    behind_old_links,
    clear_uncovered,
    finish_first_imports,
    load_rule_progress,
    save_rule_progress,
    uncovered_among,
)
from .correlation import Hit, is_duplicate
from .engine import Match, evaluate
from .library import Library

_OLD = timedelta(days=1)
_ANY_NEW_RULE = ""


def raise_alerts(
    database: Database, library: Library, polled: Collection[str]
) -> tuple[list[Match], list[Match]]:
    """Store the new findings. Return all of them, and those that should be sent to the sinks.

    `polled` names the runtimes that this round read in full, whose first import is thereby over.
    """
    delete_alerts_on_withdrawn_events(database)
    reached = load_rule_progress(database)
    matches = list(_not_yet_raised(database, _new_matches(database, library, reached)))
    add_alerts(database, [_row(database, match) for match in matches])
    imported = finish_first_imports(database, polled)
    uncovered = uncovered_among(database, [match.last.event_id for match in matches])
    spanning = [match.last.event_id for match in matches if match.rule.scope == "lineage"]
    uncovered |= behind_old_links(database, spanning, reached.get(_ANY_NEW_RULE, 0))
    if not library.warnings:  # Otherwise a rule in a broken file has yet to see these events.
        clear_uncovered(database)

    def is_history(hit: Hit) -> bool:
        is_first_import = hit.road == POLL.rank and hit.session[0] not in imported
        is_imported = is_first_import or hit.road >= IMPORTED
        return hit.event_id in uncovered or (is_imported and now() - as_utc(hit.timestamp) > _OLD)

    return matches, [match for match in matches if not is_history(match.last)]


def _new_matches(database: Database, library: Library, reached: dict[str, int]) -> list[Match]:
    """Run each rule on the events that it has not seen, and record how far it has got."""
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
    # A rule that is missing while a file is broken may be in that file. It catches up later.
    waiting = reached.keys() - library.rules.keys() if library.warnings else set[str]()
    progress = {rule_id: reached[rule_id] for rule_id in waiting}
    progress |= dict.fromkeys([_ANY_NEW_RULE, *(rule.id for rule in rules)], database.revision)
    if progress != reached:
        save_rule_progress(database, progress)
    return matches


def _not_yet_raised(database: Database, matches: list[Match]) -> Iterator[Match]:
    """Leave out the matches that have an alert, also if their event came by another channel."""
    if not matches:
        return
    raised: set[str] = set()
    channels: dict[tuple[object, ...], list[tuple[int, bool]]] = defaultdict(list)
    for alert_id, *key, road, has_shared_id in alerts_in_sessions(
        database, {match.last.session[1] for match in matches}
    ):
        raised.add(alert_id)
        channels[tuple(key)].append((road, has_shared_id))
    for match in matches:
        hit = match.last
        earlier = channels[match.rule.id, *hit.session, hit.echo]
        duplicates = (hit._replace(road=road, has_shared_id=shared) for road, shared in earlier)
        if match.alert_id not in raised and not any(
            is_duplicate(hit, other) for other in duplicates
        ):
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
        "event_ids": [step.event_id for step in match.hits],
        "echo": hit.echo,
        "road": hit.road,
        "has_shared_id": hit.has_shared_id,
    }
