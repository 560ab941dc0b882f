"""Tell which alerts are due to the sinks, and which of those that wait should no longer be sent."""

from collections.abc import Collection

from .alerts import Listed, listed_where
from .database import Database

_IS_STANDING = "status IN ('open', 'acknowledged') AND replaced_by IS NULL"
_HAS_AN_ID = "alert_id::VARCHAR IN (SELECT unnest($ids::VARCHAR[]))"


def due_after(database: Database, revision: int) -> list[Listed]:
    """Return the alerts that became due to the sinks after that revision."""
    return listed_where(
        database, f"queued_revision > $revision AND {_IS_STANDING}", revision=revision
    )


def alerts_by_id(database: Database, ids: Collection[str]) -> list[Listed]:
    return listed_where(database, _HAS_AN_ID, ids=list(ids)) if ids else []


def withdrawn_alerts(database: Database) -> dict[str, str | None]:
    """Return the ids of the alerts that must not be sent, each with any that is sent instead."""
    return dict(
        database.run(
            f"""SELECT old.alert_id::VARCHAR, new.alert_id::VARCHAR
            FROM (FROM internal.alerts WHERE NOT ({_IS_STANDING})) AS old
            LEFT JOIN (
                FROM internal.alerts WHERE {_IS_STANDING} AND queued_revision IS NOT NULL
            ) AS new ON old.replaced_by = new.alert_id"""
        )
    )


def failing_filter(database: Database, ids: Collection[str], condition: str) -> set[str]:
    """Return those of the alerts whose last event is stored and does not meet the SQL condition."""
    rows = database.run(
        f"""WITH waiting AS (
            SELECT alert_id, event_ids[-1] AS event_id FROM internal.alerts WHERE {_HAS_AN_ID}
        )
        SELECT alert_id::VARCHAR FROM waiting SEMI JOIN (
            SELECT event_id FROM events
            WHERE event_id IN (SELECT event_id FROM waiting) AND ({condition}) IS NOT true
        ) USING (event_id)""",
        ids=list(ids),
    )
    return {alert_id for (alert_id,) in rows}
