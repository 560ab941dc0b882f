"""Store the alerts that other machines raised, each once, and follow their status.

Such an alert belongs to its sender. This machine may lack the rule or the text that it matched, so
the rules here never resolve or move it.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from ..core import log
from ..core.config.settings import Capture
from ..core.model.finding import ForeignAlert
from ..core.model.times import now, to_store_time
from .database import Database, Row
from .raised_alerts import ECHO, HAS_SHARED_ID, AlertRow, alerts_with_ids, save_alerts
from .tombstone_backup import Forgotten

_RECENT = timedelta(days=1)
"""An older alert is history, and is not sent to the sinks."""
_NOT_YET_QUEUED = 0
"""The `queued_revision` of a new alert, until the round that stored it runs the rules."""
_UNPLACED = "sender_revision IS NOT NULL AND echo = ''"
"""This is true of a sender's alert until its last event has been found in the store."""


def keep_alerts(database: Database, rows: Iterable[Row], origin: str | None) -> int:
    """Store another machine's alerts, and return how many are new. Malformed rows are skipped.

    Each row has the columns of the view `alerts`, and its `revision` in the sender's store if that
    is known. It must have been through `Pipeline.clean_alert`. `origin` is the id of the store that
    the rows were pulled from, or None if they were sent here and are to be forwarded.
    """
    given = _outside_tombstones(database, _checked(rows))
    if not given:
        return 0
    before = {row.alert_id: row for row in alerts_with_ids(database, [a.alert_id for a in given])}
    own = _on_own_events(database, before.values()) if origin else set[str]()
    given = [alert for alert in given if alert.alert_id not in own]
    after = dict(before)
    for alert in given:
        row, stored = _as_row(alert, origin), after.get(alert.alert_id)
        after[alert.alert_id] = _updated(stored, row) if stored else row
    _follow_moves(given, before, after)
    save_alerts(database, [row for key, row in after.items() if row != before.get(key)])
    return sum(key not in before and not row.replaced_by for key, row in after.items())


def settle_foreign_alerts(database: Database, capture: Capture) -> None:
    """Tie the senders' alerts to their events, and make the new ones due to the sinks.

    A round does this before it runs the rules, since an alert may be stored ahead of its events.
    """
    if not database.run(
        f"""FROM internal.alerts WHERE ({_UNPLACED}) OR queued_revision = {_NOT_YET_QUEUED}
        LIMIT 1"""
    ):
        return
    _delete_unwanted(database, capture)
    database.run(
        f"""UPDATE internal.alerts AS alert
        SET echo = last.digest, road = last.road, has_shared_id = last.is_shared
        FROM (
            SELECT event_id, {ECHO} AS digest, road, {HAS_SHARED_ID} AS is_shared FROM events
            WHERE event_id IN (SELECT event_ids[-1] FROM internal.alerts WHERE {_UNPLACED})
        ) AS last
        WHERE last.event_id = alert.event_ids[-1] AND {_UNPLACED}"""
    )
    _replace_own_duplicates(database)
    database.revise(
        f"""UPDATE internal.alerts AS alert SET queued_revision = $revision + number
        FROM (
            SELECT alert_id, row_number() OVER (ORDER BY timestamp) AS number FROM internal.alerts
            WHERE queued_revision = {_NOT_YET_QUEUED}
        ) AS new
        WHERE alert.alert_id = new.alert_id"""
    )


def _checked(rows: Iterable[Row]) -> list[ForeignAlert]:
    alerts: list[ForeignAlert] = []
    for row in rows:
        try:
            alerts.append(ForeignAlert.of(row))
        except ValueError as error:
            log.failure("skipped a malformed alert of another machine", error)
    return alerts


def _outside_tombstones(database: Database, alerts: list[ForeignAlert]) -> list[ForeignAlert]:
    """Leave out the alerts of forgotten sessions, and of the pruned parts of sessions."""
    if not alerts:
        return []
    forgotten = Forgotten.load().sessions
    rows = database.run(
        """SELECT harness, session_id, max(coalesce(until, TIMESTAMP '9999-12-31'))
        FROM internal.tombstones
        WHERE excluded_by IS NULL AND session_id IN (SELECT unnest($ids::VARCHAR[]))
        GROUP BY ALL""",
        ids=[alert.session_id for alert in alerts],
    )
    until = {(harness, session_id): time for harness, session_id, time in rows}
    return [
        alert
        for alert in alerts
        if (key := (alert.harness, alert.session_id)) not in forgotten
        and not (key in until and alert.timestamp <= until[key])
    ]


def _on_own_events(database: Database, stored: Iterable[AlertRow]) -> set[str]:
    """Return the ids of the alerts that this machine raised on events which it did not pull.

    A machine that pulled those events may raise the same alerts, but it does not own them.
    """
    raised = [alert for alert in stored if not alert.is_foreign]
    rows = database.run(
        """SELECT event_id::VARCHAR FROM events
        WHERE origin IS NULL AND event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=[alert.event_ids[-1] for alert in raised],
    )
    own = {event_id for (event_id,) in rows}
    return {alert.alert_id for alert in raised if alert.event_ids[-1] in own}


def _as_row(alert: ForeignAlert, origin: str | None) -> AlertRow:
    is_news = alert.status == "open" and to_store_time(now()) - alert.timestamp <= _RECENT
    # A reason may quote text, unless its sender has said how it reads without any.
    without_text = alert.reason_without_text or alert.title
    return AlertRow(
        alert_id=alert.alert_id,
        timestamp=alert.timestamp,
        rule_id=alert.rule_id,
        title=alert.title,
        severity=alert.severity,
        posture="detect",
        harness=alert.harness,
        session_id=alert.session_id,
        reason=alert.reason,
        reason_without_text=without_text if without_text != alert.reason else None,
        event_ids=alert.event_ids,
        echo="",
        road=0,
        has_shared_id=True,
        status=alert.status,
        note=alert.note,
        status_changed_at=alert.status_changed_at,
        queued_revision=_NOT_YET_QUEUED if is_news else None,
        total=alert.total,
        event_count=alert.event_count,
        origin=origin,
        sender_revision=alert.revision,
        sender_changed_at=alert.status_changed_at,
    )


def _updated(stored: AlertRow, new: AlertRow) -> AlertRow:
    """Return the stored alert, brought up to date with a report of it from its sender."""
    if stored.is_foreign:
        # An alert that was sent here is forwarded, also if it is pulled as well.
        stored = replace(stored, origin=new.origin and stored.origin)
        was, now_is = _version(stored), _version(new)
        # Two copies of one version differ only if one was sent without its text.
        if now_is < was or (now_is == was and not _has_more_text(new, stored)):
            return stored
    else:
        stored = replace(stored, origin=new.origin)
    alert = replace(
        stored,
        sender_revision=new.sender_revision,
        sender_changed_at=new.sender_changed_at,
        timestamp=new.timestamp,
        event_ids=new.event_ids,
        total=new.total,
        event_count=new.event_count,
        echo=stored.echo if stored.event_ids[-1] == new.event_ids[-1] else "",
    )
    if stored.is_foreign and new.status != "resolved":
        alert.replaced_by = None
    if stored.is_foreign and new.reason != stored.reason_without_text:
        alert = replace(alert, reason=new.reason, reason_without_text=new.reason_without_text)
    return alert if _was_triaged_here(stored) else _with_status_of(alert, new)


def _version(alert: AlertRow) -> tuple[datetime, int]:
    """Return a key that orders a sender's reports, even if its store was restored in between."""
    return to_store_time(alert.sender_changed_at), alert.sender_revision or 0


def _has_more_text(one: AlertRow, other: AlertRow) -> bool:
    return bool(one.note and not other.note) or len(one.reason) > len(other.reason)


def _was_triaged_here(alert: AlertRow) -> bool:
    if alert.is_foreign:
        return alert.status_changed_at != alert.sender_changed_at
    return alert.status in ("acknowledged", "dismissed") or (
        alert.status == "open" and bool(alert.note)
    )


def _follow_moves(
    given: list[ForeignAlert], before: dict[str, AlertRow], after: dict[str, AlertRow]
) -> None:
    """Let a threshold's new alert stand for the one that it replaced, so that it is sent once.

    A sender reports the old alert as resolved, with no new time for its status, just before the
    new one.
    """
    counted = [alert for alert in given if alert.event_count is not None]
    for report in (alert for alert in counted if alert.status == "resolved"):
        old, former = after[report.alert_id], before.get(report.alert_id)
        is_unchanged = report.status_changed_at == (former and former.sender_changed_at)
        if old == former or old.replaced_by or not is_unchanged:
            continue
        standing = (after[a.alert_id] for a in counted if a.status != "resolved")
        successors = [row for row in standing if row.rule_id == old.rule_id and not row.replaced_by]
        if new := min(successors, key=lambda row: abs(row.timestamp - old.timestamp), default=None):
            after[old.alert_id] = replace(old, replaced_by=new.alert_id, queued_revision=None)
            if former and new.alert_id not in before:
                after[new.alert_id] = _continuing(new, former)


def _continuing(alert: AlertRow, former: AlertRow) -> AlertRow:
    """Return the alert with the former one's place among what sinks are sent, and its triage."""
    alert = replace(alert, queued_revision=former.queued_revision)
    return _with_status_of(alert, former) if _was_triaged_here(former) else alert


def _with_status_of(alert: AlertRow, other: AlertRow) -> AlertRow:
    return replace(
        alert, status=other.status, note=other.note, status_changed_at=other.status_changed_at
    )


def _delete_unwanted(database: Database, capture: Capture) -> None:
    """Delete the senders' alerts whose last event is withdrawn, or was kept out of the store.

    An event in an excluded folder leaves no trace. So while there are exclusions, an alert waits
    for its event only if nothing at all has come from its session.
    """
    database.run(
        f"""DELETE FROM internal.alerts AS alert WHERE {_UNPLACED} AND (
            event_count IS NULL
                AND event_ids[-1] IN (SELECT event_id FROM events WHERE withdrawn IS NOT NULL)
            OR event_ids[-1] NOT IN (SELECT event_id FROM events) AND (
                $needs_directory OR (harness, session_id) IN (
                    SELECT (harness, session_id) FROM internal.sessions WHERE $excludes
                    UNION ALL
                    SELECT (harness, session_id) FROM internal.tombstones
                    WHERE until IS NULL AND (excluded_by IS NULL OR $excludes)
                )
            )
        )""",
        excludes=bool(capture.exclude),
        needs_directory=capture.needs_directory,
    )


def _replace_own_duplicates(database: Database) -> None:
    """Let a sender's alert stand for one that was raised here on another channel's report."""
    pairs = database.run(
        """SELECT own.alert_id::VARCHAR, any_value(theirs.alert_id::VARCHAR)
        FROM internal.alerts AS own JOIN internal.alerts AS theirs
            USING (rule_id, harness, session_id, echo)
        WHERE own.sender_revision IS NULL AND theirs.sender_revision IS NOT NULL
            AND own.replaced_by IS NULL AND own.event_count IS NULL AND own.road <> theirs.road
            AND NOT (own.has_shared_id AND theirs.has_shared_id)
        GROUP BY ALL"""
    )
    ids = [alert_id for pair in pairs for alert_id in pair]
    alerts = {alert.alert_id: alert for alert in alerts_with_ids(database, ids)}
    for own, theirs in pairs:
        alerts[theirs] = _continuing(alerts[theirs], alerts[own])
        alerts[own] = replace(alerts[own], replaced_by=theirs, queued_revision=None)
    save_alerts(database, list(alerts.values()))
