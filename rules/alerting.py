"""Raises alerts on the events that are new since the rules last ran, and resolves old ones."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from itertools import islice

from ..core.model.channels import IMPORTED, POLL
from ..core.model.times import as_utc, now, to_store_time
from ..store import Database
from ..store.raised_alerts import SessionAlerts, delete_alerts_on_withdrawn_events, save_alerts
from ..store.rule_inputs import earliest_change
from ..store.rule_progress import (
    behind_old_links,
    clear_uncovered,
    finish_first_imports,
    load_rule_progress,
    quiet_after_a_pull,
    save_rule_progress,
    uncovered_among,
)
from .alert_updates import AlertUpdates
from .engine import Match, with_reasons
from .library import Library
from .rechecks import Recheck, Rechecked

_OLD = timedelta(days=1)
_ANY_NEW_RULE = ""


def raise_alerts(
    database: Database, library: Library, polled: Collection[str], notifying: Collection[str] = ()
) -> int:
    """Bring the alerts up to date, mark those that are due to the sinks, and count the new ones.

    `polled` names the runtimes that this round read in full, whose first import is thereby over.
    `notifying` has the ids of the other stores whose events may send alerts from here.
    """
    delete_alerts_on_withdrawn_events(database)
    reached = load_rule_progress(database)
    stored = SessionAlerts(database)
    results = _run_rules(database, library, reached, stored)
    matches = with_reasons(database, [match for result in results for match in result.matches])
    updates = AlertUpdates(stored.of({match.last.session[1] for match in matches}))
    remaining = iter(matches)
    for result in results:
        updates.apply(result._replace(matches=list(islice(remaining, len(result.matches)))))
    is_history = _history_test(database, [match for match, _ in updates.new], polled, reached)
    history = {alert_id for result in results for alert_id in result.history}
    quiet = quiet_after_a_pull(
        database,
        [match.last.event_id for match, _ in updates.new],
        reached.get(_ANY_NEW_RULE, 0),
        to_store_time(now() - _OLD),
        notifying,
    )
    history |= {alert.alert_id for match, alert in updates.new if match.last.event_id in quiet}
    for match, alert in sorted(updates.new, key=lambda pair: pair[1].timestamp):
        if alert.alert_id not in history and not is_history(match):
            alert.queued_revision = database.next_revision()
    save_alerts(database, list(updates.changed.values()))
    if not library.warnings:  # Otherwise a rule in a broken file has yet to see these events.
        clear_uncovered(database)
    _save_progress(database, library, reached)
    return len(updates.new)


def _run_rules(
    database: Database, library: Library, reached: dict[str, int], stored: SessionAlerts
) -> list[Rechecked]:
    """Run each rule on the events that it has not seen."""
    newest, rules = reached.get(_ANY_NEW_RULE, 0), library.enabled()
    return [
        result
        for after in {reached.get(rule.id, newest) for rule in rules}
        if after < database.revision
        for result in Recheck(
            database,
            [rule for rule in rules if reached.get(rule.id, newest) == after],
            after,
            stored,
        ).results()
    ]


def _save_progress(database: Database, library: Library, reached: dict[str, int]) -> None:
    # A rule that is missing while a file is broken may be in that file. It catches up later.
    waiting = reached.keys() - library.rules.keys() if library.warnings else set[str]()
    progress = {rule_id: reached[rule_id] for rule_id in waiting}
    progress |= dict.fromkeys(
        [_ANY_NEW_RULE, *(rule.id for rule in library.enabled())], database.revision
    )
    if progress != reached:
        save_rule_progress(database, progress)


def _history_test(
    database: Database, matches: Sequence[Match], polled: Collection[str], reached: dict[str, int]
) -> Callable[[Match], bool]:
    """Return a function that tells whether one of these matches is too old to be sent."""
    imported = finish_first_imports(database, polled)
    uncovered = uncovered_among(database, [match.last.event_id for match in matches])
    spanning = [match.last.event_id for match in matches if match.rule.scope == "lineage"]
    uncovered |= behind_old_links(database, spanning, reached.get(_ANY_NEW_RULE, 0))
    has_thresholds = any(match.rule.at_least for match in matches)
    earliest = has_thresholds and earliest_change(database, min(reached.values(), default=0))

    def is_history(match: Match) -> bool:
        hit = match.last
        # A group that gains a session is searched from its start, also from before the rule.
        if earliest and match.rule.at_least and earliest - hit.timestamp > match.rule.window:
            return True
        is_first_import = hit.road == POLL.rank and hit.session[0] not in imported
        is_imported = is_first_import or hit.road >= IMPORTED
        return hit.event_id in uncovered or (is_imported and now() - as_utc(hit.timestamp) > _OLD)

    return is_history
