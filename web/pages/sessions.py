"""Renders the list of sessions, and a search's hits."""

from functools import partial
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from ...core.config.timezone import zone
from ...core.errors import BeaconError
from ...core.model.event import SessionKey
from ...runtimes.names import title_of
from ...store import Database, reading
from ...store.database import Row
from ...store.pulled_sessions import has_several_hosts
from ...store.queries import browsing, cache
from ...store.queries.search import FIELDS, Query
from ...store.queries.search_terms import split_at_matches
from .. import params
from ..paging import Pager
from ..rendering import page

_SESSIONS_PER_PAGE = 50
_ROLES = {
    "continuation": {"target": "continues", "source": "handed off"},
    "delegation": {"target": "delegate", "source": "delegated work"},
    "context": {"target": "given context", "source": "gave context"},
}
"""What the list calls the session at each end of a link, for each kind of link."""


def sessions(request: Request) -> Response:
    given = request.query_params
    with reading() as database:
        harnesses, projects = browsing.filter_choices(database)
        form = {"harnesses": harnesses, "projects": projects, "fields": FIELDS}
        form |= {"wanted": {**given, "harness": params.harness(request)}}
        try:
            params.ordered_days(request)
            offset = Pager.offset(request, _SESSIONS_PER_PAGE)
            query, subagents = params.session_filters(request, zone())
            found = browsing.sessions_page(
                database, query, offset, _SESSIONS_PER_PAGE, subagents=subagents
            )
        except BeaconError as error:
            return page(request, "sessions", 400, problem=str(error), **form)
        if not found.total and (lacking := _lacking_value(database, query, harnesses, projects)):
            return page(request, "sessions", 200, problem=lacking, **form)
        rows = browsing.with_known_costs(database, found.rows)
        names_hosts = has_several_hosts(database)
        roles, undone = _roles_in_links(database, rows), browsing.undone_prompts(database)
    return page(
        request,
        "sessions",
        200,
        problem=None,
        sessions=rows,
        roles=roles,
        undone_prompts=undone,
        pager=Pager.of(request, found.total, _SESSIONS_PER_PAGE, "sessions"),
        subagents=found.subagents,
        shows_subagents=subagents,
        names_hosts=names_hosts,
        split_at_matches=partial(split_at_matches, [term.compiled() for term in query.terms()]),
        search=urlencode({n: given[n] for n in params.SEARCH_PARAMETERS if given.get(n)}),
        **form,
    )


def _lacking_value(
    database: Database, query: Query, harnesses: list[str], projects: list[str]
) -> str | None:
    """Say which of the filters names something that the store does not have, if any does."""
    if query.harness and query.harness not in harnesses:
        return f'The store has no session of "{title_of(query.harness)}". Choose another runtime.'
    names = query.place.projects if query.place else ()
    if names and {*projects, *browsing.session_folders(database)}.isdisjoint(names):
        return f'The store has no project "{next(iter(names))}". Choose one from the list.'
    return None


def _roles_in_links(database: Database, rows: list[Row]) -> dict[SessionKey, set[str]]:
    roles = {(row["harness"], row["session_id"]): set[str]() for row in rows}
    for link in cache.links(database):
        for end, role in _ROLES.get(link["kind"], {}).items():
            if (key := (link[f"{end}_harness"], link[f"{end}_session_id"])) in roles:
                roles[key].add(role)
    return roles
