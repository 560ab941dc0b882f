"""The JSON routes."""

import shlex

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..core.config.settings import Carry
from ..core.config.table import Table
from ..core.model.finding import Severity
from ..core.model.times import parse_moment
from ..core.model.to_agent_beacon import to_agent_beacon
from ..handoff.export.briefing import Briefing
from ..handoff.export.exporter import Delivery, HookCheck, export_brief
from ..handoff.launch.binaries import Finder
from ..handoff.lineage.chains import chains
from ..runtimes.launchers import LAUNCHERS
from ..runtimes.registry import BY_HARNESS
from ..store import reading
from ..store.alerts import stored_alerts
from ..store.queries import browsing
from . import params
from .rendering import as_json

_MAX_ROWS = 1000
_PREVIEW_CHARACTERS = 200_000


class Choice(Table, frozen=True):
    to: str | None = None
    carry: Carry | None = None
    fork: int | None = None
    fork_message: int | None = None
    deliver: Delivery = "file"


class _Floor(Table, frozen=True):
    min_severity: Severity = "info"


def _span(request: Request) -> tuple[int, int]:
    limit = min(params.number(request, "limit") or 100, _MAX_ROWS)
    return params.number(request, "offset") or 0, limit


def sessions(request: Request) -> Response:
    with reading() as database:
        found, total = browsing.sessions_page(
            database, params.wanted_sessions(request), *_span(request)
        )
    return as_json({"sessions": found, "total": total})


def session(request: Request) -> Response:
    span = _span(request)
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
        found = chains(database, request.query_params.get("id"), params.harness(request))
    return as_json({"chains": found})


def alerts(request: Request) -> Response:
    given, (offset, limit) = request.query_params, _span(request)
    floor = params.checked({"min_severity": given.get("min_severity", "info")}, _Floor).min_severity
    since = parse_moment(given["since"]) if given.get("since") else None
    with reading() as database:
        found = stored_alerts(database, since=since, min_severity=floor, limit=limit, offset=offset)
    return as_json({"alerts": found})


def targets(_: Request) -> Response:
    finder = Finder()
    found = [
        {
            "harness": launcher.harness,
            "title": runtime.title
            if (runtime := BY_HARNESS.get(launcher.harness))
            else launcher.binary,
            "installed": bool(finder.find(launcher).path),
            "install": launcher.install,
            "has_hook_lane": launcher.has_hook_lane,
        }
        for launcher in LAUNCHERS
    ]
    return as_json({"targets": found})


def messages(request: Request) -> Response:
    return as_json({"messages": _briefing(request, Choice()).points()})


def estimate(request: Request) -> Response:
    given = {name: request.query_params.get(name) or None for name in ("to", "carry")}
    choice = params.checked(given | {"fork": params.number(request, "fork")}, Choice)
    briefing = _briefing(request, choice)
    brief = briefing.brief(choice.carry)
    command = ["beacon", "handoff", "resume", briefing.entry.id]
    command += ["--harness", briefing.entry.harness]
    command += ["--agent", briefing.target or briefing.entry.harness, "--carry", brief.carry]
    command += ["--from-message", str(briefing.fork.message.index)] if briefing.fork else []
    priced = msgspec.to_builtins(briefing.estimate(request.query_params.get("target_model")))
    preview = brief.text[:_PREVIEW_CHARACTERS]
    return as_json(
        priced | {"carry": brief.carry, "preview": preview, "command": shlex.join(command)}
    )


async def hand_off(request: Request) -> Response:
    return await run_in_threadpool(_hand_off, request, await params.body(request, Choice))


def _hand_off(request: Request, choice: Choice) -> Response:
    briefing = _briefing(request, choice)
    check_hooks: HookCheck = request.app.state.check_hooks
    brief, path, warnings = export_brief(briefing, choice.carry, choice.deliver, check_hooks)
    return as_json(
        {
            "path": path,
            "brief_id": brief.id,
            "from": briefing.history.origin,
            "notes": brief.notes,
            "carry": brief.carry,
            "lane": choice.deliver,
            "warnings": warnings,
        }
    )


def _briefing(request: Request, choice: Choice) -> Briefing:
    return params.briefing(
        request, choice.to, choice.fork_message if choice.fork is None else choice.fork
    )
