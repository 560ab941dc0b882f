"""Renders the chains of sessions, and adds and removes their links."""

from operator import itemgetter

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...core.config.table import Table
from ...core.config.timezone import in_zone
from ...core.model.links import CONTINUATION, Kind
from ...core.model.text import one_line
from ...handoff.lineage.chains import Chain
from ...handoff.lineage.manual_links import set_link
from ...handoff.lineage.search import find_chains, has_words
from ...runtimes.names import title_of
from ...store import reading
from ...store.database import Row
from ...store.queries import browsing, cache
from .. import params
from ..lineage_layout import picture_of
from ..paging import Pager
from ..rendering import as_json, page

_CHAINS_PER_PAGE = 20
_CANDIDATES = 30


class _Ends(Table, frozen=True):
    source: str
    target: str


class _NewLink(_Ends, frozen=True):
    kind: Kind = CONTINUATION


def lineage(request: Request) -> Response:
    around, text, project = (request.query_params.get(n, "") for n in ("id", "q", "project"))
    harness = params.harness(request)
    with reading() as database, params.or_not_found():
        found = find_chains(
            database, around or None, harness, text=text, project=project, order="active"
        )
        harnesses, projects = browsing.filter_choices(database)
    pager = Pager.of(request, len(found), _CHAINS_PER_PAGE, "chains")
    shown = pager.part_of(found, _CHAINS_PER_PAGE)
    values = {
        "cards": [(picture_of(chain), _first_match(chain, text)) for chain in shown],
        "around": around,
        "text": text,
        "project": project,
        "projects": projects,
        "has_sessions": bool(harnesses),
        "is_filtered": bool(text.strip() or project or harness),
    }
    return page(request, "lineage", 200, pager=pager, **values)


def _first_match(chain: Chain, text: str) -> str | None:
    found = (hop.session_id for hop in chain.sessions if has_words(text, hop.title, hop.session_id))
    return next(found, None) if text.strip() else None


def _link_form(request: Request) -> Response:
    """Render the form for a new link. The session that `id` names starts as its target."""
    chosen: dict[str, object] = {}
    if wanted := request.query_params.get("id"):
        with reading() as database, params.or_not_found():
            key = browsing.stored_session(database, wanted, params.harness(request))
            chosen["target"] = _candidate(cache.sessions(database)[key])
    return page(request, "link", chosen=chosen)


def _candidates(request: Request) -> Response:
    text = request.query_params.get("q", "")
    with reading() as database:
        rows = cache.sessions(database).values()
    found = [row for row in rows if has_words(text, row["title"], row["session_id"])]
    found.sort(key=itemgetter("updated_at", "session_id"), reverse=True)
    return as_json({"sessions": list(map(_candidate, found[:_CANDIDATES])), "total": len(found)})


def _candidate(row: Row) -> dict[str, str]:
    started = f"{in_zone(row['started_at']):%Y-%m-%d %H:%M}"
    facts = [title_of(row["harness"]), row["relation"], started, row["project"]]
    return {
        "key": f"{row['harness']}/{row['session_id']}",
        "title": one_line(row["title"] or row["session_id"], 120),
        "facts": one_line(" · ".join(filter(None, facts)), 200),
    }


async def _link(request: Request) -> Response:
    asked = await params.body(request, _NewLink)
    return await run_in_threadpool(_set_link, asked, asked.kind)


async def _unlink(request: Request) -> Response:
    return await run_in_threadpool(_set_link, await params.body(request, _Ends), None)


def _set_link(ends: _Ends, kind: Kind | None) -> Response:
    source, target = set_link(ends.source, ends.target, kind)
    return as_json(
        {"source_harness": source[0], "source_session_id": source[1]}
        | {"target_harness": target[0], "target_session_id": target[1], "kind": kind}
    )


ROUTES = [
    Route("/lineage", lineage),
    Route("/lineage/link", _link_form),
    Route("/api/links/candidates", _candidates),
    Route("/api/links", _link, methods=["POST"]),
    Route("/api/links", _unlink, methods=["DELETE"]),
]
