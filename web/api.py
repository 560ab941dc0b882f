"""Answers the JSON routes for sessions, lineage and alerts."""

from datetime import UTC

from starlette.requests import Request
from starlette.responses import Response

from ..core.config.table import Table
from ..core.config.timezone import zone
from ..core.model.finding import Severity, Status
from ..core.model.times import parse_moment
from ..core.model.to_agent_beacon import to_agent_beacon
from ..handoff.lineage.search import find_chains
from ..handoff.triage import alert_filter
from ..store import reading
from ..store.alerts import listed_alerts, with_events
from ..store.queries import browsing
from . import params
from .browser_zone import ZONE_COOKIE
from .rendering import as_json

_MAX_ROWS = 1000


class _AlertFilter(Table, frozen=True):
    min_severity: Severity = "info"
    status: tuple[Status, ...] = ()


def _offset_and_limit(request: Request) -> tuple[int, int]:
    limit = min(params.number(request, "limit") or 100, _MAX_ROWS)
    return params.number(request, "offset") or 0, limit


def sessions(request: Request) -> Response:
    # A script's dates are in UTC, whatever zone the config names.
    days_in = zone() if ZONE_COOKIE in request.cookies else UTC
    query, subagents = params.session_filters(request, days_in)
    span = _offset_and_limit(request)
    with reading() as database:
        found = browsing.sessions_page(database, query, *span, subagents=subagents)
    return as_json({"sessions": found.rows, "total": found.total, "subagents": found.subagents})


def session(request: Request) -> Response:
    span = _offset_and_limit(request)
    with reading() as database:
        key, row = params.stored_session(request, database)
        events, total = browsing.timeline_page(database, key, *span)
        files, children = browsing.files_of(database, key), browsing.children_of(database, key)
    shown = list(map(to_agent_beacon, events))
    return as_json(
        {"session": row, "events": shown, "total": total, "files": files, "children": children}
    )


def lineage(request: Request) -> Response:
    with reading() as database, params.or_not_found():
        around, text, project = map(request.query_params.get, ("id", "q", "project"))
        found = find_chains(database, around, params.harness(request), text=text, project=project)
    return as_json({"chains": found})


def alerts(request: Request) -> Response:
    given, (offset, limit) = request.query_params, _offset_and_limit(request)
    statuses = [each for each in given.getlist("status") if each]
    asked = params.checked(
        {"min_severity": given.get("min_severity", "info"), "status": statuses}, _AlertFilter
    )
    since = parse_moment(given["since"]) if given.get("since") else None
    with reading() as database:
        with params.or_not_found():
            only = alert_filter(
                database,
                statuses=asked.status,
                rule=given.get("rule") or None,
                session=given.get("session") or None,
                harness=params.harness(request),
                project=given.get("project"),
            )
        listed = listed_alerts(
            database, only, since=since, min_severity=asked.min_severity, limit=limit, offset=offset
        )
        found = list(with_events(database, listed))
    return as_json({"alerts": found})
