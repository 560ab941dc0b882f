"""Change the status and the note of alerts."""

from collections.abc import Callable, Collection

from ..core.model.finding import Status
from ..core.model.times import now, to_store_time
from .database import Database


def statuses_of(database: Database, ids: Collection[str]) -> dict[str, tuple[Status, str | None]]:
    """Return the status and the note of each of these alerts."""
    rows = database.run(
        """SELECT alert_id::VARCHAR, status, note FROM internal.alerts
        WHERE alert_id IN (SELECT unnest($ids::VARCHAR[])::UUID) ORDER BY timestamp, alert_id""",
        ids=list(ids),
    )
    return {alert_id: (status, note) for alert_id, status, note in rows}


def alert_ids_of_rule(database: Database, rule_id: str) -> list[str]:
    rows = database.run(
        "SELECT alert_id::VARCHAR FROM internal.alerts WHERE rule_id = $id AND replaced_by IS NULL",
        id=rule_id,
    )
    return [alert_id for (alert_id,) in rows]


def rules_with_alerts(database: Database) -> set[str]:
    return {rule_id for (rule_id,) in database.run("SELECT DISTINCT rule_id FROM internal.alerts")}


def set_status(database: Database, ids: Collection[str], status: Status, note: str | None) -> None:
    """Set the status. Each alert takes a new revision, so that destinations learn of the change.

    Without a new note, a person's note stays, and Beacon's note on why it resolved the alert goes.
    """
    database.revise(
        """UPDATE internal.alerts AS alert SET
            note = nullif(coalesce($note, if(status = 'resolved', NULL, note)), ''),
            status = $status, status_changed_at = $now, revision = $revision + number
        FROM (
            SELECT alert_id, row_number() OVER () AS number FROM internal.alerts
            WHERE alert_id IN (SELECT unnest($ids::VARCHAR[])::UUID)
        ) AS chosen
        WHERE alert.alert_id = chosen.alert_id""",
        ids=list(ids),
        status=status,
        note=note,
        now=to_store_time(now()),
    )


def redact_alerts(database: Database, redact: Callable[[str], str]) -> None:
    """Redact the notes, and the reasons, which may quote events."""
    for column in ("note", "reason", "reason_without_text"):
        texts = database.run(f"SELECT DISTINCT {column} FROM internal.alerts WHERE {column} <> ''")
        if changed := {text: clean for (text,) in texts if (clean := redact(text)) != text}:
            database.revise(
                f"""UPDATE internal.alerts AS alert
                SET {column} = clean, revision = $revision + number
                FROM (
                    SELECT alert_id, clean, row_number() OVER () AS number FROM internal.alerts
                    JOIN (SELECT unnest($texts) AS text, unnest($clean) AS clean) ON {column} = text
                ) AS edit
                WHERE alert.alert_id = edit.alert_id""",
                texts=list(changed),
                clean=list(changed.values()),
            )
