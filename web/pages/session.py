"""Renders one session's timeline."""

from starlette.requests import Request
from starlette.responses import Response

from ...handoff.lineage.chains import chains
from ...store import reading
from ...store.alerts import AlertFilter, listed_alerts
from ...store.pulled_sessions import has_several_hosts
from ...store.queries import browsing
from .. import params
from ..lineage_layout import picture_of
from ..paging import Pager
from ..rendering import page

_EVENTS_PER_PAGE = 150
_ALERTS_PER_PAGE = 50


def session(request: Request) -> Response:
    offset = Pager.offset(request, _EVENTS_PER_PAGE)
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
    pager = Pager.of(request, total, _EVENTS_PER_PAGE, "steps")
    return page(request, "session", 200, session=row, events=events, pager=pager, **values)
