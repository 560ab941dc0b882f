"""Answers the JSON routes for sessions, lineage, alerts and handoffs."""

import shlex

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..core.config.settings import Carry
from ..core.config.table import Table
from ..core.model.finding import Severity, Status
from ..core.model.times import parse_moment
from ..core.model.to_agent_beacon import to_agent_beacon
from ..handoff.export.briefing import Briefing
from ..handoff.export.exporter import Delivery, HookCheck, export_brief
from ..handoff.launch.binaries import Finder
from ..handoff.lineage.chains import chains
from ..handoff.triage import alert_filter
from ..runtimes.launchers import LAUNCHERS
from ..runtimes.registry import BY_HARNESS
from ..store import reading
from ..store.alerts import listed_alerts, with_events
from ..store.queries import browsing
from . import params
from .rendering import as_json

_MAX_ROWS = 1000
_PREVIEW_CHARACTERS = 200_000


class HandoffOptions(Table, frozen=True):
    """What a request asks of a brief. `fork` and `fork_message` mean the same."""

    to: str | None = None
    carry: Carry | None = None
    fork: int | None = None
    fork_message: int | None = None
    deliver: Delivery = "file"


class _AlertFilter(Table, frozen=True):
    min_severity: Severity = "info"
    status: tuple[Status, ...] = ()


def _offset_and_limit(request: Request) -> tuple[int, int]:
    limit = min(params.number(request, "limit") or 100, _MAX_ROWS)
    return params.number(request, "offset") or 0, limit


def sessions(request: Request) -> Response:
    with reading() as database:
        found, total = params.sessions_page(request, database, *_offset_and_limit(request))
    return as_json({"sessions": found, "total": total})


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
        found = chains(database, request.query_params.get("id"), params.harness(request))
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


def targets(_: Request) -> Response:
    """List the runtimes that can continue a session, and whether each is installed."""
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
    return as_json({"messages": _briefing(request, HandoffOptions()).points()})


def estimate(request: Request) -> Response:
    """Price a handoff, and add a preview of the brief and the command that would run it."""
    given = {name: request.query_params.get(name) or None for name in ("to", "carry")}
    options = params.checked(given | {"fork": params.number(request, "fork")}, HandoffOptions)
    briefing = _briefing(request, options)
    brief = briefing.brief(options.carry)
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
    """Write a brief or arm it for a hook, as `beacon handoff export` does."""
    return await run_in_threadpool(_hand_off, request, await params.body(request, HandoffOptions))


def _hand_off(request: Request, options: HandoffOptions) -> Response:
    briefing = _briefing(request, options)
    check_hooks: HookCheck = request.app.state.check_hooks
    brief, path, warnings = export_brief(briefing, options.carry, options.deliver, check_hooks)
    return as_json(
        {
            "path": path,
            "brief_id": brief.id,
            "from": briefing.history.origin,
            "notes": brief.notes,
            "carry": brief.carry,
            "lane": options.deliver,
            "warnings": warnings,
        }
    )


def _briefing(request: Request, options: HandoffOptions) -> Briefing:
    return params.briefing(
        request, options.to, options.fork_message if options.fork is None else options.fork
    )
