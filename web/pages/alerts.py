"""Renders the alerts."""

from starlette.requests import Request
from starlette.responses import Response

from ...core.model.finding import SEVERITIES, Severity
from ...handoff.lineage.chains import chains
from ...rules.library import load_installed
from ...store import reading
from ...store.alerts import listed_alerts, stored_alert, with_events
from ...store.queries import browsing
from ...store.sessions import session_titles
from .. import params
from ..lineage_layout import picture_of
from ..paging import Pager
from ..rendering import page

_ALERTS_PER_PAGE = 50


def alerts(request: Request) -> Response:
    asked = request.query_params.get("severity")
    min_severity: Severity = asked if asked in SEVERITIES else "info"
    offset = Pager.offset(request, _ALERTS_PER_PAGE)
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
    return page(
        request, "alerts", 200, pager=Pager.of(request, total, _ALERTS_PER_PAGE, "alerts"), **values
    )


def alert(request: Request) -> Response:
    with reading() as database:
        with params.or_not_found():
            found = stored_alert(database, request.path_params["id"])
        # Another machine's alert can arrive before anything else of its session.
        key = found.harness, found.session_id
        is_stored = found.session_id and key in session_titles(database)
        around = chains(database, found.session_id, found.harness) if is_stored else []
    return page(request, "alert", alert=found, picture=picture_of(around[0]) if around else None)
