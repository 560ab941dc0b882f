"""Store the alerts that the rules raise, and keep them true as their events change."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from ..core.model.event import SessionKey
from .database import Database

ECHO = "md5(concat_ws(' ', action, prompt_text, message_text, command, file_path))"
HAS_SHARED_ID = "(road = 0 OR fact_id <> event_id)"
"""These two are the SQL for what an alert records of its last event."""
_AMONG = "IN (SELECT unnest($keys::VARCHAR[]))"
_START_OF_A_QUOTE = 100
"""A reason cuts a long value short, so only this many characters of it are looked for."""


class AlertRow(msgspec.Struct, kw_only=True):
    """A row of `internal.alerts`, whose definition explains the columns."""

    alert_id: str
    revision: int = 0
    timestamp: datetime
    rule_id: str
    title: str
    severity: str
    posture: str
    harness: str
    session_id: str
    reason: str
    event_ids: list[str]
    echo: str
    road: int
    has_shared_id: bool
    status: str = "open"
    note: str | None = None
    status_changed_at: datetime | None = None
    queued_revision: int | None = None
    total: float | None = None
    event_count: int | None = None
    replaced_by: str | None = None
    reason_without_text: str | None = None
    origin: str | None = None
    sender_revision: int | None = None
    sender_changed_at: datetime | None = None

    @property
    def is_foreign(self) -> bool:
        """Whether another machine raised the alert, so that the rules here must leave it alone."""
        return self.sender_revision is not None

    @property
    def session(self) -> SessionKey:
        return self.harness, self.session_id


def save_alerts(database: Database, alerts: Sequence[AlertRow]) -> None:
    """Store these alerts, each with a new revision, in place of any that have their ids."""
    if not alerts:
        return
    for alert in alerts:
        alert.revision = database.next_revision()
    database.run(
        f"DELETE FROM internal.alerts WHERE alert_id::VARCHAR {_AMONG}",
        keys=[alert.alert_id for alert in alerts],
    )
    database.insert("internal.alerts", alerts)
    if any(alert.replaced_by for alert in alerts):
        database.run(
            """UPDATE internal.alerts AS old SET replaced_by = new.replaced_by
            FROM internal.alerts AS new
            WHERE old.replaced_by = new.alert_id AND new.replaced_by IS NOT NULL"""
        )


def alerts_in_sessions(database: Database, session_ids: Collection[str]) -> list[AlertRow]:
    return _load(database, f"session_id {_AMONG}", keys=list(session_ids)) if session_ids else []


class SessionAlerts:
    """The stored alerts while none is saved. Those of each session are loaded only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._sessions: set[str] = set()
        self._alerts: list[AlertRow] = []

    def of(self, session_ids: Collection[str]) -> list[AlertRow]:
        """Return the alerts of these sessions, oldest first."""
        wanted = set(session_ids)
        if missing := wanted - self._sessions:
            self._sessions |= missing
            self._alerts += alerts_in_sessions(self._database, missing)
            self._alerts.sort(key=lambda alert: (alert.timestamp, alert.alert_id))
        return [alert for alert in self._alerts if alert.session_id in wanted]


def alerts_with_ids(database: Database, ids: Collection[str]) -> list[AlertRow]:
    return _load(database, f"alert_id::VARCHAR {_AMONG}", keys=list(ids)) if ids else []


def alerts_of_rule(database: Database, rule_id: str) -> list[AlertRow]:
    return _load(database, "rule_id = $rule_id", rule_id=rule_id)


def changed_evidence(database: Database, after: int) -> dict[str, set[str]]:
    """Return, by session id, the events of its alerts that have changed since that revision."""
    rows = database.run(
        """SELECT session_id, list(event_id::VARCHAR)
        FROM (SELECT session_id, unnest(event_ids) AS event_id FROM internal.alerts)
        SEMI JOIN (SELECT event_id FROM events WHERE revision > $after) USING (event_id)
        GROUP BY session_id""",
        after=after,
    )
    return {session_id: set(event_ids) for session_id, event_ids in rows}


def places_of(database: Database, alerts: Sequence[AlertRow]) -> dict[str, tuple[str, str]]:
    """Return the host and the project of these alerts' last events, by the event's id."""
    rows = database.run(
        """SELECT event_id::VARCHAR, coalesce(host, ''), coalesce(project, '') FROM events
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=[alert.event_ids[-1] for alert in alerts],
    )
    return {event_id: (host, project) for event_id, host, project in rows}


def with_deleted_events(database: Database, alerts: Sequence[AlertRow]) -> set[str]:
    """Return the ids of those alerts that have an event which is no longer stored."""
    rows = database.run(
        """SELECT event_id::VARCHAR FROM events
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=[event_id for alert in alerts for event_id in alert.event_ids],
    )
    stored = {event_id for (event_id,) in rows}
    return {alert.alert_id for alert in alerts if not stored.issuperset(alert.event_ids)}


def delete_alerts_on_withdrawn_events(database: Database) -> None:
    """Delete the alerts that matched an event which was withdrawn after the rules last ran.

    A threshold may still be reached without that event, so the rules look at its alert again.
    """
    database.run(
        """DELETE FROM internal.alerts WHERE event_count IS NULL AND alert_id IN (
            SELECT alert_id
            FROM (SELECT alert_id, unnest(event_ids) AS event_id FROM internal.alerts)
            SEMI JOIN (
                FROM events WHERE withdrawn IS NOT NULL
                    AND revision > (SELECT coalesce(min(revision), 0) FROM internal.rule_progress)
            ) USING (event_id)
        )"""
    )


def remove_text_from_reasons(database: Database, event_ids: Sequence[str]) -> None:
    """Take the quoted text out of the reasons of these events' alerts.

    A reason may quote only the start of a secret, which no pattern would match.
    """
    quoting = _load(
        database,
        "reason <> reason_without_text AND list_has_any(event_ids::VARCHAR[], $ids::VARCHAR[])",
        ids=list(event_ids),
    )
    for alert in quoting:
        alert.reason = alert.reason_without_text or alert.reason
    save_alerts(database, quoting)


def remove_sources_from_reasons(database: Database, sources: Collection[SessionKey]) -> None:
    """Take these sessions' folders and projects out of the reasons of their links' alerts.

    This must come before the links lose them.
    """
    links = database.run(
        f"""SELECT event_id::VARCHAR, source_harness, source_session_id,
            [source_directory, source_project, source_repository]
        FROM events WHERE action = 'session.handoff' AND source_session_id {_AMONG}""",
        keys=[session_id for _, session_id in sources],
    )
    places = {link[0]: link[3] for link in links if link[1:3] in sources}
    if not places:
        return
    filled = _load(
        database,
        "reason_without_text IS NOT NULL AND list_has_any(event_ids::VARCHAR[], $ids::VARCHAR[])",
        ids=list(places),
    )
    quoting = [
        msgspec.structs.replace(alert, reason=alert.title, reason_without_text=None)
        for alert in filled
        if any(
            place and place[:_START_OF_A_QUOTE] in alert.reason
            for event_id in alert.event_ids
            for place in places.get(event_id, ())
        )
    ]
    save_alerts(database, quoting)


def _load(database: Database, condition: str, **parameters: object) -> list[AlertRow]:
    rows = database.rows(
        f"""SELECT * REPLACE (
            alert_id::VARCHAR AS alert_id, event_ids::VARCHAR[] AS event_ids,
            replaced_by::VARCHAR AS replaced_by
        )
        FROM internal.alerts WHERE {condition} ORDER BY timestamp, alert_id""",
        **parameters,
    )
    return msgspec.convert(rows, list[AlertRow])
