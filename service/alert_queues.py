"""Puts new alerts in the sinks' queues, and takes out those that should no longer be sent."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..core.config.destinations import Sink
from ..core.errors import reason
from ..core.fs.atomic import flush
from ..forward.sinks.outbox import (
    add_entry,
    enqueue,
    entries,
    mark_as_filtered,
    remove_entries,
    rule_digest,
    wants,
)
from ..forward.sinks.queues import all_queues, kind_of, queue_of
from ..rules.library import disabled_rules
from ..store import Database
from ..store.alert_queue import alerts_by_id, due_after, failing_filter, withdrawn_alerts
from ..store.alerts import with_events
from ..store.database import store_id_of
from .retention.alert_suppression import already_sent, note_as_queued


def queue_new_alerts(database: Database, after: int, sinks: Sequence[Sink]) -> None:
    """Queue the alerts that became due after that revision, before they are committed.

    After a crash, the same alerts are raised again with the same ids, so none is lost.
    """
    if not sinks or not (due := due_after(database, after)):
        return
    sent = already_sent(store_id_of(database))
    wanted = [
        each
        for each in due
        if each.finding.alert_id not in sent and any(wants(sink, each.finding) for sink in sinks)
    ]
    enqueue(with_events(database, wanted), sinks)
    note_as_queued(store_id_of(database), [each.finding for each in due])


def withdraw(database: Database, queue: Path) -> None:
    """Remove the alerts that were dismissed, resolved or replaced, or whose rule is disabled."""
    withdrawn, waiting = withdrawn_alerts(database), entries(queue)
    leaving = [entry for entry in waiting if entry.alert_id in withdrawn]
    successors = {new: entry for entry in leaving if (new := withdrawn[entry.alert_id])}
    missing = successors.keys() - {entry.alert_id for entry in waiting}
    for alert in with_events(database, alerts_by_id(database, missing)):
        add_entry(queue, alert, is_unfiltered=successors[alert.alert_id].is_unfiltered)
    if missing:
        flush(queue)
        waiting = entries(queue)
    disabled = _disabled_digests()
    remove_entries(queue, [*leaving, *(entry for entry in waiting if entry.rule in disabled)])


def withdraw_rules(rule_ids: Collection[str]) -> None:
    """Remove these rules' alerts from every queue, so that enabling a rule again sends none."""
    digests = set(map(rule_digest, rule_ids))
    for queue in all_queues():
        remove_entries(queue, (entry for entry in entries(queue) if entry.rule in digests))


def apply_filter(database: Database, sink: Sink) -> None:
    """Keep those of the sink's new alerts that its filter chooses.

    A wrong filter raises an error, and they all stay unsent.
    """
    from ..store import engine

    queue = queue_of(sink)
    unfiltered = {entry.alert_id: entry for entry in entries(queue) if entry.is_unfiltered}
    failing: set[str] = set()
    if sink.filter:
        from .filters import filter_error, filter_sql

        try:
            failing = failing_filter(database, unfiltered, filter_sql(sink))
        except engine.Error as error:
            raise filter_error(sink, f"DuckDB cannot run it: {reason(error)}") from None
    remove_entries(queue, (unfiltered[alert_id] for alert_id in failing))
    mark_as_filtered(queue, (entry for key, entry in unfiltered.items() if key not in failing))


def count_waiting(sinks: Sequence[Sink], database: Database | None) -> int:
    """Count the pending deliveries, including those that an edited sink is about to take over.

    Without the store, the count includes any that were dismissed since the last sync.
    """
    kinds = {kind_of(queue_of(sink)) for sink in sinks}
    waiting = [e for queue in all_queues() if kind_of(queue) in kinds for e in entries(queue)]
    withdrawn = withdrawn_alerts(database) if database and waiting else {}
    gone = {alert_id for alert_id, successor in withdrawn.items() if not successor}
    disabled = _disabled_digests()
    return sum(entry.alert_id not in gone and entry.rule not in disabled for entry in waiting)


def _disabled_digests() -> set[str]:
    return set(map(rule_digest, disabled_rules() or ()))
