"""Store alerts, and read them back."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from ..core.errors import BeaconError
from ..core.model.event import Event, SessionKey
from ..core.model.finding import SEVERITIES, STATUSES, Finding, Severity, Status
from ..core.model.session_lookup import SHORTEST_PREFIX
from ..core.model.times import to_store_time
from .alert_details import with_details
from .database import Database
from .derived_fields import with_derived_fields
from .events import events_by_id, events_if_short
from .locks import reading
from .paging import pages_of

if TYPE_CHECKING:
    from .queries.search import Place

Grouping = Literal["rule", "session", "project"]
GROUP_KEYS: dict[Grouping, str] = {
    "rule": "rule_id",
    "session": "harness || '/' || session_id",
    "project": """coalesce((
        SELECT project FROM internal.sessions AS s
        WHERE s.harness = alerts.harness AND s.session_id = alerts.session_id
    ), '')""",
}
"""The SQL for the key of an alert's group."""


class Listed(NamedTuple):
    """A finding whose events are not loaded yet."""

    finding: Finding
    event_ids: Sequence[str]


class AlertFilter(NamedTuple):
    """Which alerts to list. An alert must match every part that is given."""

    statuses: Collection[Status] = ()
    rule_id: str | None = None
    harness: str | None = None
    session: SessionKey | None = None
    place: "Place | None" = None
    group: tuple[Grouping, str] | None = None
    """A way to group alerts, and the key of one such group."""


_EVERY_ALERT = AlertFilter()


def listed_alerts(
    database: Database,
    only: AlertFilter = _EVERY_ALERT,
    *,
    since: datetime | None = None,
    min_severity: Severity = "info",
    limit: int | None = None,
    offset: int = 0,
) -> list[Listed]:
    """Return the matching alerts, newest first."""
    condition, parameters = alert_condition(only, since, min_severity)
    order = "ORDER BY timestamp DESC, rule_id, alert_id LIMIT $limit OFFSET $offset"
    return listed_where(database, f"{condition} {order}", limit=limit, offset=offset, **parameters)


def alert_condition(
    only: AlertFilter, since: datetime | None, min_severity: Severity
) -> tuple[str, dict[str, object]]:
    """Return the SQL that picks the matching rows of `internal.alerts`, and its parameters."""
    condition = """
        replaced_by IS NULL AND timestamp >= $since AND list_contains($severities, severity)
        AND list_contains($statuses, status) AND rule_id = coalesce($rule, rule_id)
        AND harness = coalesce($harness, harness) AND session_id = coalesce($id, session_id)
        AND ($anywhere OR (harness, session_id) IN (
            SELECT (harness, session_id) FROM internal.sessions
            WHERE list_contains($projects::VARCHAR[], project) OR EXISTS (
                FROM unnest($folders::VARCHAR[]) AS given(folder)
                WHERE starts_with(nfc_normalize(directory) || '/', nfc_normalize(folder))
            )
        ))"""
    parameters: dict[str, object] = {
        "statuses": list(only.statuses or STATUSES),
        "rule": only.rule_id,
        "harness": only.session[0] if only.session else only.harness,
        "id": only.session and only.session[1],
        "anywhere": not only.place,
        "projects": list(only.place.projects) if only.place else [],
        "folders": [f"{each.rstrip('/')}/" for each in only.place.folders] if only.place else [],
        "since": to_store_time(since),
        "severities": list(SEVERITIES[SEVERITIES.index(min_severity) :]),
    }
    if only.group:
        condition += f" AND {GROUP_KEYS[only.group[0]]} = $group"
        parameters["group"] = only.group[1]
    return condition, parameters


def listed_where(database: Database, condition: str, **parameters: object) -> list[Listed]:
    rows = database.rows(
        f"""SELECT * REPLACE (alert_id::VARCHAR AS alert_id, event_ids::VARCHAR[] AS event_ids)
        FROM internal.alerts WHERE {condition}""",
        **parameters,
    )
    return [
        Listed(msgspec.convert(row | {"events": []}, Finding), row["event_ids"]) for row in rows
    ]


def with_events(database: Database, listed: Sequence[Listed]) -> Iterator[Finding]:
    """Yield each finding with its events, which are loaded a page at a time."""
    for page in pages_of(database, listed, lambda each: each.event_ids):
        yield from _load_page(database, page)


def read_with_events(listed: Sequence[Listed]) -> Iterator[Finding]:
    """Do as `with_events` does, but hold the store only while a page is being loaded.

    The caller can then print the findings as they come, without making a sync wait.
    """
    if not listed:
        return
    with reading() as database:
        findings = start_reading(database, listed)
    yield from findings


def start_reading(database: Database, listed: Sequence[Listed]) -> Iterator[Finding]:
    """Load the first page of `read_with_events` now. Close the store before using the result."""
    if not listed:
        return iter(())
    if events := events_if_short(database, _event_ids(listed)):
        return iter(_completed(database, listed, events))
    first, *rest = pages_of(database, listed, lambda each: each.event_ids)
    return chain(_load_page(database, first), chain.from_iterable(map(_read_page, rest)))


def _read_page(page: Sequence[Listed]) -> list[Finding]:
    with reading() as database:
        return _load_page(database, page)


def _load_page(database: Database, page: Sequence[Listed]) -> list[Finding]:
    return _completed(database, page, events_by_id(database, _event_ids(page)))


def _event_ids(listed: Sequence[Listed]) -> set[str]:
    return {key for each in listed for key in each.event_ids}


def _completed(
    database: Database, page: Sequence[Listed], stored: dict[str, Event]
) -> list[Finding]:
    events = with_derived_fields(database, stored)
    return with_details(
        database,
        [(finding, [events[key] for key in ids if key in events]) for finding, ids in page],
    )


def full_alert_id(database: Database, prefix: str) -> str:
    """Return the id of the one alert that the prefix means, or raise an error.

    The id of an alert that was replaced may have been sent, so it leads to the replacement.
    """
    found = database.run(
        """SELECT alert_id::VARCHAR FROM internal.alerts WHERE alert_id IN (
            SELECT coalesce(replaced_by, alert_id) FROM internal.alerts
            WHERE starts_with(alert_id::VARCHAR, $prefix) AND length($prefix) >= $shortest
        )""",
        prefix=prefix.lower(),
        shortest=SHORTEST_PREFIX,
    )
    if not found and len(prefix) >= SHORTEST_PREFIX:
        raise BeaconError(
            f'no alert has an id that starts with "{prefix}". `beacon alerts` lists them.'
        )
    if len(prefix) < SHORTEST_PREFIX:
        raise BeaconError(
            f'"{prefix}" is too short. Give {SHORTEST_PREFIX} or more characters of an alert\'s '
            "id; `beacon alerts` lists them."
        )
    if len(found) > 1:
        raise BeaconError(
            f'"{prefix}" matches {len(found)} alerts. Give more of the id; '
            "`beacon alerts` lists them."
        )
    return found[0][0]


def stored_alert(database: Database, prefix: str) -> Finding:
    """Return the one alert that the prefix means, with its events."""
    found = listed_where(database, "alert_id = $id::UUID", id=full_alert_id(database, prefix))
    return _load_page(database, found)[0]


def was_raised_elsewhere(database: Database, alert_id: str) -> bool:
    """Return whether another machine's rule raised the alert."""
    return database.value(
        "SELECT sender_revision IS NOT NULL FROM internal.alerts WHERE alert_id = $id::UUID",
        id=alert_id,
    )


def alert_ids(database: Database) -> set[str]:
    return {each for (each,) in database.run("SELECT alert_id::VARCHAR FROM internal.alerts")}
