"""Answers the JSON routes that price, write, arm and withdraw a brief."""

import shlex

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..core.config.settings import Carry
from ..core.config.table import Table
from ..core.errors import BeaconError
from ..core.model.text import money
from ..handoff.brief.document import Brief
from ..handoff.brief.estimate import Stay
from ..handoff.delivery import waiting
from ..handoff.delivery.arm import HookCheck, plan_delivery
from ..handoff.export.briefing import Briefing, Estimate
from ..handoff.export.exporter import Delivery, export_brief
from ..handoff.launch.binaries import Finder
from ..handoff.launch.plan import working_directory
from ..runtimes.launchers import LAUNCHERS
from ..runtimes.names import target_named
from ..runtimes.registry import BY_HARNESS
from . import params
from .rendering import as_json

_PREVIEW_CHARACTERS = 200_000


class _HandoffOptions(Table, frozen=True):
    """What a request asks of a brief. `fork` and `fork_message` mean the same."""

    to: str | None = None
    carry: Carry | None = None
    fork: int | None = None
    fork_message: int | None = None
    deliver: Delivery = "file"
    preview_token: str | None = None
    replaces: list[str] | None = None
    """The armed briefs that the caller agrees to replace. None agrees to any."""


def resume_command(harness: str, session_id: str) -> str:
    """Return the command that continues the session, before the options that choose how."""
    return shlex.join(["beacon", "handoff", "resume", session_id, "--harness", harness])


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
            "program": launcher.binary,
            "install": launcher.install,
            "home_page": launcher.home_page,
            "has_hook_lane": launcher.has_hook_lane,
        }
        for launcher in LAUNCHERS
    ]
    return as_json({"targets": found})


def messages(request: Request) -> Response:
    return as_json({"messages": _briefing(request, _HandoffOptions()).points()})


def estimate(request: Request) -> Response:
    """Price a handoff, and add a preview of the brief and the command that would run it."""
    given = {name: request.query_params.get(name) or None for name in ("to", "carry")}
    options = params.checked(given | {"fork": params.number(request, "fork")}, _HandoffOptions)
    briefing = _briefing(request, options)
    brief, session = briefing.brief(options.carry), briefing.entry
    choices = ["--agent", briefing.target or session.harness, "--carry", brief.carry]
    choices += ["--from-message", str(briefing.fork.message.index)] if briefing.fork else []
    priced = briefing.estimate(request.query_params.get("target_model"))
    return as_json(
        msgspec.to_builtins(priced)
        | {
            "carry": brief.carry,
            "preview": brief.text[:_PREVIEW_CHARACTERS],
            "characters_left_out": max(len(brief.text) - _PREVIEW_CHARACTERS, 0),
            "notes": brief.notes,
            "preview_token": briefing.token_of(brief),
            "command": f"{resume_command(session.harness, session.id)} {shlex.join(choices)}",
            "project": briefing.project,
            "launch_problem": _launch_problem(briefing),
            "in_words": _in_words(priced),
        }
        | _hook_preview(request, briefing, brief)
    )


async def hand_off(request: Request) -> Response:
    """Write a brief or arm it for a hook, as `beacon handoff export` does."""
    return await run_in_threadpool(_hand_off, request, await params.body(request, _HandoffOptions))


def armed(request: Request) -> Response:
    """List the briefs that wait for a hook, as `beacon handoff armed` does."""
    given = request.query_params
    harness = target_named(given["to"]) if given.get("to") else None
    briefs = waiting.waiting_briefs(harness, given.get("project"))
    return as_json({"armed": waiting.with_warnings(briefs, _hook_check(request))})


def withdraw(request: Request) -> Response:
    """Withdraw an armed brief, as `beacon handoff withdraw` does."""
    with params.or_not_found():
        return as_json({"withdrawn": waiting.withdraw(request.path_params["id"])})


def _hand_off(request: Request, options: _HandoffOptions) -> Response:
    briefing = _briefing(request, options)
    if options.preview_token is not None:
        briefing.require_as_previewed(options.carry, options.preview_token)
    if options.deliver == "hook" and options.replaces is not None and briefing.project:
        others = [
            each
            for each in waiting.waiting_briefs(briefing.target, briefing.project)
            if each.brief_id not in options.replaces
        ]
        if others and briefing.target:
            error = (
                f"the brief {others[0].brief_id} is waiting for that runtime in this project, so "
                "nothing was armed. Withdraw it, or agree to replace it."
            )
            return as_json({"error": error, "would_replace": others}, 409)
    check_hooks = _hook_check(request)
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


def _briefing(request: Request, options: _HandoffOptions) -> Briefing:
    return params.briefing(
        request, options.to, options.fork_message if options.fork is None else options.fork
    )


def _hook_check(request: Request) -> HookCheck:
    return request.app.state.check_hooks


def _hook_preview(request: Request, briefing: Briefing, brief: Brief) -> dict[str, object]:
    """Return what a hook would deliver, or else why the brief cannot be armed."""
    try:
        return {"hook": plan_delivery(briefing, brief, _hook_check(request)), "hook_problem": None}
    except BeaconError as error:
        return {"hook": None, "hook_problem": str(error)}


def _launch_problem(briefing: Briefing) -> str | None:
    """Return why no agent can start in the session's folder, or None if one can."""
    try:
        working_directory(briefing.entry, None)
    except BeaconError as error:
        return str(error)
    return None


def _in_words(priced: Estimate) -> dict[str, object]:
    """Format the prices on the server, so that the page rounds them as the command does."""
    model = priced.target_model
    if not model:
        about = "The price is unknown, since the session names no model."
    elif all(mode.cost_usd is None for mode in priced.modes):
        about = f"The price of {model} is unknown. Add it under [prices] in config.toml."
    else:
        about = f"Each price is for {model} to read the brief once."
    costs = {mode.carry: money(mode.cost_usd) for mode in priced.modes}
    return {"model": about, "costs": costs, "stay": priced.stay and _stay_in_words(priced.stay)}


def _stay_in_words(stay: Stay) -> str:
    start = f"Staying with {stay.model}, at a context of {stay.context_tokens:,} tokens:"
    if not (cost := stay.next_message_usd):
        return f"{start} price unknown."
    low, typical, high = map(money, (cost.low, cost.typical, cost.high))
    spread = f" ({low} to {high})" * (low != high)
    saving = f" A warm cache saves {money(stay.warm_cache_usd)} a call. A move gives that up."
    return f"{start} the next message costs about {typical}{spread}." + (
        saving if stay.warm_cache_usd else ""
    )
