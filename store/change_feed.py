"""List what has changed since a revision, for the sinks that keep a copy elsewhere."""

from typing import Any

import msgspec

from ..core.model.event import HANDOFF, Event
from .database import Database, Row
from .events import as_events, event_rows

_PULLED = "SELECT (harness, session_id) FROM internal.sessions WHERE origin IS NOT NULL"


class Changed(msgspec.Struct):
    """An event that was inserted or changed, with its revision."""

    event: Event
    revision: int
    is_fact: bool


class Changes(msgspec.Struct):
    """Everything that changed in one range of revisions."""

    store_id: str
    after: int
    until: int
    """The last revision in the range."""
    events: list[Changed]
    sessions: list[Row]
    """The current row in `sessions` of each session that these changes touch."""
    links: list[Row]
    """The current rows in `handoffs` of the links that changed."""
    alerts: list[Row]
    """The new and changed rows of `alerts`, each with its `revision`."""
    withdrawn_sessions: list[Row] = []
    withdrawn_links: list[Row] = []
    """The keys of the sessions and links that no longer exist, as their events were withdrawn."""
    reasons_without_text: dict[str, str] = {}
    """Each alert's reason without the text that it quotes from events, by the alert's id."""

    def is_empty(self) -> bool:
        return not (self.events or self.sessions or self.alerts)


def changes_between(database: Database, after: int, until: int, condition: str | None) -> Changes:
    """Return the changes in the revisions above `after` and up to `until`.

    A `condition` is SQL on `events`. It keeps only the matching events, and the sessions, links and
    alerts that go with them. What was pulled from another machine is always left out.
    """
    span = {"after": after, "until": until}
    in_span, wanted = "revision > $after AND revision <= $until", condition or "true"
    rows = event_rows(database, f"{in_span} AND origin IS NULL AND {wanted}", **span)
    rows.sort(key=lambda row: row["revision"])
    events = [
        Changed(event, row["revision"], row["is_fact"])
        for event, row in zip(as_events(rows), rows, strict=True)
    ]
    touched = {(each.event.harness, each.event.session_id) for each in events}
    has_wanted = (
        f"session_id IN (SELECT session_id FROM events WHERE {wanted})" if condition else "true"
    )
    touched.update(
        database.run(
            f"SELECT harness, session_id FROM internal.sessions WHERE {in_span} AND {has_wanted}",
            **span,
        )
    )
    among = "IN (SELECT unnest($ids::VARCHAR[]))"
    # A cost that the runtime recorded for one session also prices its subagents and forks.
    touched.update(
        database.run(
            f"""SELECT harness, session_id FROM (
                SELECT harness, affected_id AS session_id FROM internal.cost_dependencies
                WHERE session_id {among}
            ) WHERE {has_wanted}""",
            ids=[key[1] for key in touched],
        )
    )
    sessions = database.rows(
        f"FROM sessions WHERE session_id {among} AND (harness, session_id) NOT IN ({_PULLED})",
        ids=[key[1] for key in touched],
    )
    linked = [each.event.session_id for each in events if each.event.action == HANDOFF]
    is_wanted = f"last_id IN (SELECT event_id FROM events WHERE {wanted})" if condition else "true"
    links = database.rows(f"FROM handoffs WHERE target_session_id {among}", ids=linked)
    withdrawn = [each.event for each in events if each.event.withdrawn]
    alerts = database.rows(
        f"""SELECT
            alert_id::VARCHAR AS alert_id, timestamp, rule_id, title, severity, harness,
            session_id, reason, event_ids::VARCHAR[] AS event_ids, revision,
            host, user, project, total, event_count, status_changed_at,
            coalesce(reason_without_text, reason) AS reason_without_text,
            if(replaced_by IS NULL, status, 'resolved') AS status,
            coalesce('Replaced by the alert ' || replaced_by || '.', note) AS note
        FROM (SELECT *, event_ids[-1] AS last_id FROM internal.placed_alerts)
        WHERE {in_span} AND {is_wanted} AND origin IS NULL
            AND (harness, session_id) NOT IN ({_PULLED})
        ORDER BY revision""",
        **span,
    )
    return Changes(
        store_id=database.store_id(),
        after=after,
        until=until,
        events=events,
        sessions=[row for row in sessions if (row["harness"], row["session_id"]) in touched],
        links=links,
        withdrawn_sessions=_missing(
            {(e.harness, e.session_id) for e in withdrawn}, ("harness", "session_id"), sessions
        ),
        withdrawn_links=_missing(
            {
                (e.source_harness, e.source_session_id, *e.session)
                for e in withdrawn
                if e.action == HANDOFF
            },
            ("source_harness", "source_session_id", "target_harness", "target_session_id"),
            links,
        ),
        alerts=alerts,
        reasons_without_text={row["alert_id"]: row.pop("reason_without_text") for row in alerts},
    )


def _missing(keys: set[tuple[Any, ...]], columns: tuple[str, ...], rows: list[Row]) -> list[Row]:
    """Return a row for each key that none of `rows` has in these columns."""
    present = {tuple(row[column] for column in columns) for row in rows} if keys else keys
    return [dict(zip(columns, key, strict=True)) for key in sorted(keys - present)]
