"""Count, group and summarise the alerts that match a filter, for display on a screen."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from ...core.model.event import Event
from ...core.model.finding import SEVERITIES, STATUSES, Finding, Severity, Status
from ..alerts import GROUP_KEYS, AlertFilter, Grouping, Listed, alert_condition
from ..call_outcomes import outcomes_of
from ..database import Database
from ..events import column_by_id, picking

_LINE_LENGTH = 200


class Selection(NamedTuple):
    """The arguments of `listed_alerts` that choose alerts."""

    only: AlertFilter
    since: datetime | None
    min_severity: Severity


class Group(NamedTuple):
    key: str
    title: str
    """The title of its newest alert."""
    severity: Severity
    """The highest severity among its alerts."""
    last: datetime
    counts: dict[Status, int]


def count_alerts(database: Database, selection: Selection) -> int:
    condition, parameters = alert_condition(*selection)
    return database.value(f"SELECT count(*) FROM internal.alerts WHERE {condition}", **parameters)


def alert_revisions(database: Database, selection: Selection) -> dict[str, int]:
    """Return the revision at which each matching alert was raised or last changed, by its id."""
    condition, parameters = alert_condition(*selection)
    query = f"SELECT alert_id::VARCHAR, revision FROM internal.alerts WHERE {condition}"
    return dict(database.run(query, **parameters))


def alert_groups(database: Database, selection: Selection, by: Grouping) -> list[Group]:
    """Return the groups of all matching alerts, the one with the newest alert first."""
    condition, parameters = alert_condition(*selection)
    rows = database.run(
        f"""SELECT
            key, arg_max(title, timestamp), max(list_position($ranks, severity)), max(timestamp),
            {", ".join(f"count(*) FILTER (status = '{status}')" for status in STATUSES)}
        FROM (SELECT *, {GROUP_KEYS[by]} AS key FROM internal.alerts WHERE {condition})
        GROUP BY key ORDER BY max(timestamp) DESC, key""",
        ranks=list(SEVERITIES),
        **parameters,
    )
    return [
        Group(key, title, SEVERITIES[rank - 1], last, dict(zip(STATUSES, counts, strict=True)))
        for key, title, rank, last, *counts in rows
    ]


def alert_choices(database: Database) -> tuple[list[str], list[str], list[str]]:
    """Return the rules, the runtimes and the projects that have alerts."""
    rows = database.run(
        """SELECT DISTINCT rule_id, harness, project
        FROM internal.alerts LEFT JOIN internal.sessions USING (harness, session_id)
        WHERE replaced_by IS NULL"""
    )
    rules, harnesses, projects = (sorted({row[n] for row in rows if row[n]}) for n in range(3))
    return rules, harnesses, projects


def summarised(database: Database, listed: Sequence[Listed]) -> list[tuple[Finding, str | None]]:
    """Return each alert with its outcome, user and host, and a line about its last event.

    This is for a list, where `with_events` would spend most of its time on text that is not shown.
    """
    if not listed:
        return []
    condition, parameters = picking(database, {each.event_ids[-1] for each in listed})
    rows = database.rows(
        f"""SELECT
            event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id, timestamp, action, category,
            fidelity, harness, collection_method, road, session_id, position, host, user,
            source_harness, source_session_id, command, file_path, tool_name
        FROM events WHERE {condition}""",
        **parameters,
    )
    events = {event.event_id: event for event in msgspec.convert(rows, list[Event])}
    outcomes = outcomes_of(database, list(events.values()), quoting=False)
    lines = {key: _line(event) for key, event in events.items()}
    others = [key for key, line in lines.items() if not line]
    lines |= column_by_id(database, "coalesce(prompt_text, message_text, action)", others)

    def completed(finding: Finding, last: str) -> tuple[Finding, str | None]:
        if last not in events:
            return finding, None
        # A threshold's events are only a sample, so the last one's outcome says nothing of it.
        outcome = outcomes.get(last) if finding.total is None else None
        known = {"user": events[last].user, "host": events[last].host, "outcome": outcome}
        return msgspec.structs.replace(finding, **known), (lines[last] or "")[:_LINE_LENGTH]

    return [completed(finding, ids[-1]) for finding, ids in listed]


def _line(event: Event) -> str | None:
    if event.source_session_id:
        return f"from {event.source_harness} {event.source_session_id}"
    return event.command or event.file_path or event.tool_name
