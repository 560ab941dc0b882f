"""List what has changed since a revision, for the sinks that keep a copy elsewhere."""

from typing import NamedTuple

import msgspec

from ..core.model.event import HANDOFF, Event
from .database import Database, Row, store_id_of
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
    alerts: list[Row]
    """The new and changed rows of `alerts`, each with its `revision`."""
    reasons_without_text: dict[str, str] = {}
    """Each alert's reason without the text that it quotes from events, by the alert's id."""

    def is_empty(self) -> bool:
        return not (self.events or self.sessions or self.alerts)


class Span(NamedTuple):
    """The revisions above `after` and up to `until`. Its methods return SQL for their changes.

    A `condition` is SQL on `events`. It keeps only the matching events, and the sessions, links,
    alerts and costs that go with them. What was pulled from another machine is always left out.
    """

    after: int
    until: int
    condition: str | None = None

    def has_event(self) -> str:
        """Return the condition on `events` that selects the changed rows."""
        return f"{self._has_revision()} AND origin IS NULL AND ({self.condition or 'true'})"

    def note_sessions(self, database: Database) -> None:
        """Fill the temporary table `touched`, which the SQL for sessions and costs reads."""
        database.run(
            f"""CREATE OR REPLACE TEMP TABLE touched AS
            SELECT harness, session_id FROM events WHERE {self.has_event()}
            UNION
            SELECT harness, session_id FROM internal.sessions
            WHERE {self._has_revision()} AND {self._among_wanted("session_id")};

            -- A cost that the runtime recorded for one session also prices its subagents and forks.
            INSERT INTO touched FROM (
                SELECT harness, affected_id AS session_id FROM internal.cost_dependencies
                WHERE session_id IN (SELECT session_id FROM touched)
            ) WHERE {self._among_wanted("session_id")}"""
        )

    def sessions(self) -> str:
        return f"""FROM sessions SEMI JOIN touched USING (harness, session_id)
            WHERE session_id IN (SELECT session_id FROM touched)
                AND (harness, session_id) NOT IN ({_PULLED})"""

    def withdrawn_sessions(self) -> str:
        """Select the keys of the sessions that lost an event, and so may no longer exist."""
        return f"""SELECT DISTINCT harness, session_id FROM events
            WHERE {self.has_event()} AND withdrawn IS NOT NULL
                AND (harness, session_id) NOT IN ({_PULLED})"""

    def links(self) -> str:
        return f"""FROM handoffs WHERE target_session_id IN (
            SELECT session_id FROM events WHERE {self.has_event()} AND action = '{HANDOFF}'
        )"""

    def withdrawn_links(self) -> str:
        """Select the keys of the links that lost an event, and so may no longer exist."""
        return f"""SELECT DISTINCT
                source_harness, source_session_id,
                harness AS target_harness, session_id AS target_session_id
            FROM events
            WHERE {self.has_event()} AND action = '{HANDOFF}' AND withdrawn IS NOT NULL"""

    def alerts(self) -> str:
        return f"""SELECT
                alert_id::VARCHAR AS alert_id, timestamp, rule_id, title, severity, harness,
                session_id, reason, event_ids::VARCHAR[] AS event_ids, revision,
                host, user, project, total, event_count, status_changed_at,
                coalesce(reason_without_text, reason) AS reason_without_text,
                if(replaced_by IS NULL, status, 'resolved') AS status,
                coalesce('Replaced by the alert ' || replaced_by || '.', note) AS note
            FROM (SELECT *, event_ids[-1] AS event_id FROM internal.placed_alerts)
            WHERE {self._has_revision()} AND {self._among_wanted("event_id")} AND origin IS NULL
                AND (harness, session_id) NOT IN ({_PULLED})
            ORDER BY revision"""

    def costs(self, *, of_every_session: bool) -> str:
        """Select the cost of each call up to `until`, in the touched sessions or in all of them.

        `is_new` marks the calls in this span. `call` and `cost` are hashes of the id and the cost.
        """
        is_touched = (
            "true" if of_every_session else "session_id IN (SELECT session_id FROM touched)"
        )
        return f"""SELECT
                event_id::VARCHAR AS event_id, cost_usd, cost_source, host, harness, session_id,
                revision > {self.after} AS is_new, hash(event_id) AS call,
                -- The last digits of a sum depend on the order of its terms.
                hash(round(cost_usd, 10), cost_source) AS cost
            FROM (
                SELECT event_id, cost_usd, cost_source, harness, session_id FROM usage
                WHERE {is_touched}
            )
            JOIN (
                SELECT event_id, revision, host FROM events
                WHERE {self._replace(after=0).has_event()} AND action = 'token.usage'
                    AND {is_touched}
            ) USING (event_id)"""

    def _has_revision(self) -> str:
        return f"revision > {self.after} AND revision <= {self.until}"

    def _among_wanted(self, column: str) -> str:
        if not self.condition:
            return "true"
        return f"{column} IN (SELECT {column} FROM events WHERE {self.condition})"


def changes_between(database: Database, after: int, until: int, condition: str | None) -> Changes:
    """Load the changes of a `Span` as objects."""
    span = Span(after, until, condition)
    rows = event_rows(database, span.has_event())
    rows.sort(key=lambda row: row["revision"])
    span.note_sessions(database)
    alerts = database.rows(span.alerts())
    return Changes(
        store_id=store_id_of(database),
        after=after,
        until=until,
        events=[
            Changed(event, row["revision"], row["is_fact"])
            for event, row in zip(as_events(rows), rows, strict=True)
        ],
        sessions=database.rows(span.sessions()),
        alerts=alerts,
        reasons_without_text={row["alert_id"]: row.pop("reason_without_text") for row in alerts},
    )


def touch_sessions(database: Database, keys: list[Row]) -> None:
    """Add these sessions to the table that `Span.note_sessions` filled."""
    database.insert("touched", keys)
