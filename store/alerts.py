"""Store alerts, and read them back."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec

from ..core.errors import BeaconError
from ..core.model.event import SessionKey
from ..core.model.finding import SEVERITIES, Finding, Severity
from ..core.model.session_lookup import SHORTEST_PREFIX
from ..core.model.times import to_store_time
from ..core.model.to_agent_beacon import to_agent_beacon
from .database import Database, Row
from .events import events_by_id


def stored_alerts(
    database: Database,
    *,
    since: datetime | None = None,
    min_severity: Severity = "info",
    id_prefix: str = "",
    session: SessionKey | None = None,
    limit: int | None = None,
    offset: int = 0,
    evidence: bool = True,
) -> list[Finding]:
    """Return the matching alerts, newest first. With `evidence`, each has its events."""
    rows = database.rows(
        """SELECT * REPLACE (alert_id::VARCHAR AS alert_id, event_ids::VARCHAR[] AS event_ids)
        FROM internal.alerts
        WHERE timestamp >= $since AND list_contains($severities, severity)
            AND starts_with(alert_id::VARCHAR, $prefix)
            AND harness = coalesce($harness, harness) AND session_id = coalesce($id, session_id)
        ORDER BY timestamp DESC, rule_id, alert_id LIMIT $limit OFFSET $offset""",
        harness=session and session[0],
        id=session and session[1],
        limit=limit,
        offset=offset,
        since=to_store_time(since),
        severities=list(SEVERITIES[SEVERITIES.index(min_severity) :]),
        prefix=id_prefix.lower(),
    )
    ids = {event_id for row in rows for event_id in row["event_ids"]}
    events = events_by_id(database, ids) if evidence else {}
    for row in rows:
        row["events"] = [to_agent_beacon(events[key]) for key in row["event_ids"] if key in events]
    return msgspec.convert(rows, list[Finding])


def stored_alert(database: Database, alert_id: str) -> Finding:
    """Return the one alert whose id starts with `alert_id`, or raise an error."""
    is_long_enough = len(alert_id) >= SHORTEST_PREFIX
    found = stored_alerts(database, id_prefix=alert_id) if is_long_enough else []
    if len(found) != 1:
        raise BeaconError(
            f'"{alert_id}" matches {len(found)} alerts. Give {SHORTEST_PREFIX} or more characters '
            "of one id; `beacon alerts` lists them."
        )
    return found[0]


def add_alerts(database: Database, rows: Sequence[Row]) -> None:
    """Store new alerts. Each row has the columns of `internal.alerts`."""
    database.insert("internal.alerts", rows)


def alert_ids(database: Database) -> set[str]:
    return {each for (each,) in database.run("SELECT alert_id::VARCHAR FROM internal.alerts")}


def alerts_in_sessions(database: Database, session_ids: Collection[str]) -> list[tuple[Any, ...]]:
    """Return the id, rule, harness, session, echo, channel and `has_shared_id` of each alert."""
    return database.run(
        """SELECT alert_id::VARCHAR, rule_id, harness, session_id, echo, road, has_shared_id
        FROM internal.alerts WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=list(session_ids),
    )


def delete_alerts_on_withdrawn_events(database: Database) -> None:
    """Delete the alerts that matched an event which was withdrawn after the rules last ran."""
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
