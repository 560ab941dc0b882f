"""Store alerts, and read them back."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from ..core.errors import BeaconError
from ..core.model.event import SessionKey
from ..core.model.finding import SEVERITIES, Finding, Severity
from ..core.model.session_lookup import SHORTEST_PREFIX
from ..core.model.times import to_store_time
from .alert_details import with_details
from .database import Database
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


def alert_ids(database: Database) -> set[str]:
    return {each for (each,) in database.run("SELECT alert_id::VARCHAR FROM internal.alerts")}
