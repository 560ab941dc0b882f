"""Renders the dashboard's HTML pages."""

from datetime import date, timedelta

from starlette.requests import Request
from starlette.responses import Response

from ..core.config.settings import CARRIES, load_config
from ..core.model.finding import SEVERITIES, Severity
from ..core.model.times import now
from ..handoff.lineage.chains import chains
from ..rules.library import load_installed
from ..store import reading
from ..store.alerts import AlertFilter, listed_alerts, stored_alert, with_events
from ..store.pulled_sessions import has_several_hosts
from ..store.queries import browsing
from ..store.queries.search import FIELDS
from ..store.sessions import session_titles
from . import params
from .lineage_layout import picture_of
from .rendering import page

_SESSIONS_PER_PAGE = 50
_EVENTS_PER_PAGE = 150
_CHAINS_PER_PAGE = 20
_ALERTS_PER_PAGE = 50
_PERIOD_DAYS = (7, 30, 90, 0)


def _page_number(request: Request) -> int:
    return max(params.number(request, "page") or 1, 1)


def _pager(request: Request, total: int, size: int) -> dict[str, int]:
    return {"number": _page_number(request), "last": max(-(-total // size), 1), "total": total}


def sessions(request: Request) -> Response:
    offset = (_page_number(request) - 1) * _SESSIONS_PER_PAGE
    with reading() as database:
        found, total = params.sessions_page(request, database, offset, _SESSIONS_PER_PAGE)
        harnesses, projects = browsing.filter_choices(database)
        names_hosts = has_several_hosts(database)
    pager = _pager(request, total, _SESSIONS_PER_PAGE)
    choices = {"harnesses": harnesses, "projects": projects, "fields": FIELDS}
    choices |= {"names_hosts": names_hosts}
    wanted = {**request.query_params, "harness": params.harness(request)}
    return page(request, "sessions", 200, sessions=found, wanted=wanted, pager=pager, **choices)


def session(request: Request) -> Response:
    offset = (_page_number(request) - 1) * _EVENTS_PER_PAGE
    with reading() as database:
        key, row = params.stored_session(request, database)
        events, total = browsing.timeline_page(database, key, offset, _EVENTS_PER_PAGE)
        is_linked = row["links_in"] or row["links_out"]
        listed = listed_alerts(database, AlertFilter(session=key), limit=_ALERTS_PER_PAGE)
        values: dict[str, object] = {
            "files": browsing.files_of(database, key),
            "names_hosts": has_several_hosts(database),
            "children": browsing.children_of(database, key),
            "alerts": [each.finding for each in listed],
            "picture": picture_of(chains(database, key[1], key[0])[0]) if is_linked else None,
        }
    pager = _pager(request, total, _EVENTS_PER_PAGE)
    return page(request, "session", 200, session=row, events=events, pager=pager, **values)


def continue_in(request: Request) -> Response:
    """Render the page on which the user hands a session to another agent."""
    with reading() as database:
        _, row = params.stored_session(request, database)
    default = load_config().handoff.default_carry
    return page(request, "continue", session=row, carries=CARRIES, default_carry=default)


def lineage(request: Request) -> Response:
    with reading() as database:
        found = chains(database)[::-1]
    start = (_page_number(request) - 1) * _CHAINS_PER_PAGE
    pictures = list(map(picture_of, found[start : start + _CHAINS_PER_PAGE]))
    return page(
        request, "lineage", pictures=pictures, pager=_pager(request, len(found), _CHAINS_PER_PAGE)
    )


def alerts(request: Request) -> Response:
    asked = request.query_params.get("severity")
    min_severity: Severity = asked if asked in SEVERITIES else "info"
    offset = (_page_number(request) - 1) * _ALERTS_PER_PAGE
    with reading() as database:
        listed = listed_alerts(
            database, min_severity=min_severity, limit=_ALERTS_PER_PAGE, offset=offset
        )
        found = list(with_events(database, listed))
        summaries = browsing.alert_summaries(database, [each.alert_id for each in found])
        total = database.value(
            "SELECT count(*) FROM alerts WHERE list_contains($shown, severity)",
            shown=list(SEVERITIES[SEVERITIES.index(min_severity) :]),
        )
    values = {
        "alerts": found,
        "summaries": summaries,
        "library": load_installed(),
        "severities": SEVERITIES,
        "min_severity": min_severity,
    }
    return page(request, "alerts", 200, pager=_pager(request, total, _ALERTS_PER_PAGE), **values)


def alert(request: Request) -> Response:
    with reading() as database:
        with params.or_not_found():
            found = stored_alert(database, request.path_params["id"])
        # Another machine's alert can arrive before anything else of its session.
        key = found.harness, found.session_id
        is_stored = found.session_id and key in session_titles(database)
        around = chains(database, found.session_id, found.harness) if is_stored else []
    return page(request, "alert", alert=found, picture=picture_of(around[0]) if around else None)


def usage(request: Request) -> Response:
    days = min(params.number(request, "days", 30) or 0, 36_500)
    since = now().date() - timedelta(days=days) if days else date.min
    with reading() as database:
        groups = browsing.usage_overview(database, since)
    return page(request, "usage", groups=groups, days=days, periods=_PERIOD_DAYS)


def health(request: Request) -> Response:
    return page(request, "health")
