"""Renders the list of sessions, and a search's hits."""

from starlette.requests import Request
from starlette.responses import Response

from ...store import reading
from ...store.pulled_sessions import has_several_hosts
from ...store.queries import browsing
from ...store.queries.search import FIELDS
from .. import params
from ..paging import Pager
from ..rendering import page

_SESSIONS_PER_PAGE = 50


def sessions(request: Request) -> Response:
    offset = Pager.offset(request, _SESSIONS_PER_PAGE)
    with reading() as database:
        found, total = params.sessions_page(request, database, offset, _SESSIONS_PER_PAGE)
        harnesses, projects = browsing.filter_choices(database)
        names_hosts = has_several_hosts(database)
    pager = Pager.of(request, total, _SESSIONS_PER_PAGE, "sessions")
    choices = {"harnesses": harnesses, "projects": projects, "fields": FIELDS}
    choices |= {"names_hosts": names_hosts}
    wanted = {**request.query_params, "harness": params.harness(request)}
    return page(request, "sessions", 200, sessions=found, wanted=wanted, pager=pager, **choices)
