"""Store alerts, and read them back."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from ..core.errors import BeaconError
from ..core.model.event import SessionKey
from ..core.model.finding import SEVERITIES, Finding, Severity
from ..core.model.session_lookup import SHORTEST_PREFIX
from ..core.model.times import to_store_time
from .alert_details import with_details
from .database import Database, Row
from .events import events_by_id
from .locks import reading
from .paging import pages_of


class Listed(NamedTuple):
    """A finding whose events are not loaded yet."""

    finding: Finding
    event_ids: Sequence[str]


def listed_alerts(
    database: Database,
    *,
    since: datetime | None = None,
    min_severity: Severity = "info",
    id_prefix: str = "",
    session: SessionKey | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Listed]:
    """Return the matching alerts, newest first."""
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
        first, *rest = pages_of(database, listed, lambda each: each.event_ids)
        loaded = _load_page(database, first)
    yield from loaded
    for page in rest:
        with reading() as database:
            loaded = _load_page(database, page)
        yield from loaded


def _load_page(database: Database, page: Sequence[Listed]) -> list[Finding]:
    events = events_by_id(database, {key for each in page for key in each.event_ids})
    return with_details(
        database,
        [(finding, [events[key] for key in ids if key in events]) for finding, ids in page],
    )


def stored_alert(database: Database, alert_id: str) -> Finding:
    """Return the one alert whose id starts with `alert_id`, or raise an error."""
    is_long_enough = len(alert_id) >= SHORTEST_PREFIX
    found = listed_alerts(database, id_prefix=alert_id) if is_long_enough else []
    if len(found) != 1:
        raise BeaconError(
            f'"{alert_id}" matches {len(found)} alerts. Give {SHORTEST_PREFIX} or more characters '
            "of one id; `beacon alerts` lists them."
        )
    return _load_page(database, found)[0]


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
