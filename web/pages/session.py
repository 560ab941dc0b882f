"""Renders one session's timeline, and the body of one of its steps."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from urllib.parse import urlencode
from uuid import UUID

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ...core.errors import BeaconError
from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.text import one_line
from ...handoff.lineage.chains import chains
from ...handoff.show.steps import Step
from ...handoff.show.timeline import Timeline, event_in, load_texts, load_timeline
from ...runtimes.registry import BY_HARNESS
from ...store import Database, reading
from ...store.alerts import AlertFilter, listed_alerts
from ...store.database import Row
from ...store.events import events_by_id
from ...store.pulled_sessions import has_several_hosts
from ...store.queries import browsing
from ...store.queries.search import Query, search
from ...store.queries.session_costs import session_costs
from .. import params
from ..lineage_layout import picture_of
from ..markup.marks import marked
from ..paging import Pager
from ..rendering import page, session_url, step_url
from ..step_views import body_of, views_of

_STEPS_PER_PAGE = 150
_ALERTS_PER_PAGE = 50
_MAX_HITS = 100
_PROMPT_CHARACTERS = 100


class _Links(NamedTuple):
    """Makes the page's links to itself, which keep the search and the choice of steps."""

    key: SessionKey
    kept: dict[str, object]

    def to(self, **changes: object) -> str:
        """Return the address with these changes. A value of None removes its parameter."""
        query = urlencode({name: value for name, value in (self.kept | changes).items() if value})
        return "&".join(filter(None, (session_url(*self.key), query)))

    def step(self, event_id: object, *, keeps_search: bool = False) -> str:
        """Return the address of a step, among all of its neighbours."""
        names = ("all", *params.SEARCH_PARAMETERS) if keeps_search else ("all",)
        query = urlencode({name: self.kept[name] for name in names if self.kept.get(name)})
        return step_url(*self.key, str(event_id), query)


def session(request: Request) -> Response:
    with reading() as database:
        key, row = params.stored_session(request, database)
        query, patterns, search_problem = _search_of(request, key)
        wanted, problem = _wanted_event(request, database, key)
        whole = bool(params.number(request, "all"))
        timeline = load_timeline(database, key, whole=whole, wanted=wanted)
        only_failures = bool(params.number(request, "failures")) and not wanted
        failures = [step for step in timeline.steps if step.is_failure]
        pager, steps = _page_of(request, timeline, failures if only_failures else None)
        prompts = _prompts(timeline.steps)
        load_texts(database, steps)
        hits = search(database, query, limit=_MAX_HITS + 1) if query.text else []
        values = _side_column(database, key, row)
    kept: dict[str, object] = {n: request.query_params.get(n) for n in params.SEARCH_PARAMETERS}
    kept |= {"all": int(timeline.is_whole), "failures": int(only_failures)}
    runtime = BY_HARNESS.get(key[0])
    values |= {
        "session": row,
        "timeline": timeline,
        "views": views_of(steps, row["directory"], patterns),
        "has_times": not runtime or runtime.has_times,
        "pager": pager,
        "links": _Links(key, kept),
        "prompts": prompts,
        "failures": len(failures),
        "only_failures": only_failures,
        "problem": problem or search_problem,
        "query": query,
        "hits": _in_reading_order(hits[:_MAX_HITS], patterns, wanted),
        "has_more_hits": len(hits) > _MAX_HITS,
    }
    return page(request, "session", 404 if problem else 400 if search_problem else 200, **values)


def step_body(request: Request) -> Response:
    """Answer with the HTML of a step's body, which the page asks for when it is needed."""
    given = request.query_params
    ids = [
        _event_id(request.path_params["id"]),
        *(_event_id(given.get(n)) for n in ("start", "report")),
    ]
    with reading() as database:
        events = events_by_id(database, list(filter(None, ids)))
    event, start, report = (events.get(each) for each in ids)
    if not event:
        raise HTTPException(404, f'the store has no step "{ids[0]}". Reload the page.')
    step = Step(event, start, report=report)
    return page(request, "step_body", step=step, body=body_of(step))


def _event_id(given: str | None) -> str:
    try:
        return str(UUID(given)) if given else ""
    except ValueError:
        raise HTTPException(404, f'"{given}" is not the id of an event.') from None


def _search_of(request: Request, key: SessionKey) -> tuple[Query, list[Any], str | None]:
    """Return the search and the patterns of its terms, or else no search and what is wrong."""
    try:
        query = params.search_query(request)._replace(harness=key[0], session_id=key[1])
        return query, [term.compiled() for term in query.terms()] if query.text else [], None
    except BeaconError as error:
        return Query(), [], str(error)


def _wanted_event(
    request: Request, database: Database, key: SessionKey
) -> tuple[Event | None, str | None]:
    """Return the event that `step` names, or else why there is none."""
    given = request.query_params.get("step")
    try:
        return event_in(database, key, given) if given else None, None
    except BeaconError as error:
        return None, str(error)


def _page_of(
    request: Request, timeline: Timeline, failures: list[Step] | None
) -> tuple[Pager, Sequence[Step]]:
    """Return the page that holds the marked step, or else the one that was asked for."""
    steps = timeline.steps if failures is None else failures
    if timeline.marked:
        pager = Pager.holding(timeline.marked.number, len(steps), _STEPS_PER_PAGE)
    else:
        what = "steps" if failures is None else "failures"
        pager = Pager.of(request, len(steps), _STEPS_PER_PAGE, what)
    return pager, pager.part_of(steps, _STEPS_PER_PAGE)


def _prompts(steps: Sequence[Step]) -> list[tuple[str, str, bool]]:
    """Return each prompt's id and first words, and whether the marked step is in its turn."""
    prompts = [step for step in steps if step.event.action == ev.PROMPT]
    marked_at = next((step.number for step in steps if step.is_marked), 0)
    current = max((step.number for step in prompts if step.number <= marked_at), default=0)
    return [
        (step.event.event_id, one_line(step.text or "", _PROMPT_CHARACTERS), step.number == current)
        for step in prompts
    ]


def _in_reading_order(hits: list[Row], patterns: Sequence[Any], wanted: Event | None) -> list[Row]:
    return [
        hit
        | {
            "snippet": Markup(marked(escape(one_line(hit["context"])), patterns)),
            "is_current": bool(wanted and wanted.event_id == str(hit["event_id"])),
        }
        for hit in reversed(hits)
    ]


def _side_column(database: Database, key: SessionKey, row: Row) -> dict[str, object]:
    is_linked = row["links_in"] or row["links_out"]
    listed = listed_alerts(database, AlertFilter(session=key), limit=_ALERTS_PER_PAGE + 1)
    return {
        "costs": session_costs(database, key),
        "files": browsing.files_of(database, key),
        "names_hosts": has_several_hosts(database),
        "children": browsing.children_of(database, key),
        "alerts": [each.finding for each in listed[:_ALERTS_PER_PAGE]],
        "has_more_alerts": len(listed) > _ALERTS_PER_PAGE,
        "picture": picture_of(chains(database, key[1], key[0])[0]) if is_linked else None,
    }
