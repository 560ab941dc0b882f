"""Answers the routes that start, list and stop terminals.

A request never supplies a command. It only chooses among the runtimes and projects that Beacon
knows.
"""

import os
from collections.abc import Callable

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from ..core.config.settings import Carry
from ..core.config.table import Table
from ..core.errors import BeaconError
from ..core.fs.folders import from_windows
from ..core.fs.layout import config_path
from ..core.model.decoding import Json
from ..handoff.launch.interrupted import offer_for, plan_to_reopen
from ..handoff.launch.plan import Launch, plain_plan
from ..handoff.launch.terminal_programs import agent_program, installer
from ..handoff.launch.terminal_sessions import sessions_of_briefs
from ..handoff.launch.terminal_titles import Titles
from ..runtimes.names import target_named
from ..store import reading
from ..store.queries import browsing
from ..sync.catalog import Catalog
from ..terminal.program import Extent, Program, Size, TerminalInfo
from ..terminal.records import Record, interrupted, remove_record
from ..terminal.terminal import Terminal
from ..terminal.terminals import Terminals
from . import params
from .launch_environment import launch_environment
from .live_config import last_valid_config
from .rendering import as_json

Prepared = tuple[Program, TerminalInfo, list[str]]

_TITLES = Titles()


class _TerminalSize(Table, frozen=True, kw_only=True):
    rows: Extent = 24
    cols: Extent = 80


class _ContinueRequest(_TerminalSize, frozen=True):
    to: str | None = None
    carry: Carry | None = None
    fork_message: int | None = None
    preview_token: str | None = None


class _NewSessionRequest(_TerminalSize, frozen=True):
    to: str
    project: str


class _InstallRequest(_TerminalSize, frozen=True):
    to: str


class _ReopenRequest(_TerminalSize, frozen=True):
    session_id: str | None = None


def require_terminals(request: HTTPConnection) -> Terminals:
    """Return the server's terminals, or answer 503 if the config turns launching off."""
    if not last_valid_config().handoff.allow_dashboard_launch:
        raise HTTPException(
            503,
            f"launching is turned off. Set [handoff] allow_dashboard_launch in {config_path()}.",
        )
    return request.app.state.terminals


def require_terminal(request: HTTPConnection) -> Terminal:
    """Return the terminal that the path names, or answer 404."""
    if not (terminal := require_terminals(request).find(request.path_params["handle"])):
        raise HTTPException(404, "that terminal has ended, or the server has restarted since.")
    return terminal


async def continue_session(request: Request) -> Response:
    """Continue a session in a new terminal, as `beacon handoff resume` does."""
    terminals, choice = require_terminals(request), await params.body(request, _ContinueRequest)

    def prepare() -> Prepared:
        briefing = params.briefing(request, choice.to, choice.fork_message)
        if choice.preview_token is not None:
            briefing.require_as_previewed(choice.carry, choice.preview_token)
        launch = Launch(briefing, new=choice.preview_token is not None, carry=choice.carry)
        if launch.brief_id:
            terminals.require_room()  # Check this first, so that no brief is written in vain.
        launch.prepare()
        return *agent_program(
            launch.plan, launch_environment(), launch.brief_id
        ), launch.plan.warnings

    return await _start_terminal(terminals, prepare, choice)


async def new_terminal(request: Request) -> Response:
    """Start an agent in a known project, as `beacon run` does."""
    terminals, choice = require_terminals(request), await params.body(request, _NewSessionRequest)

    def prepare() -> Prepared:
        folder = from_windows(choice.project)
        with reading() as database:
            is_known = folder in map(from_windows, browsing.session_folders(database))
        if not (is_known and os.path.isabs(folder) and os.path.isdir(folder)):
            raise BeaconError(
                f"{folder} is not an existing folder in which a stored session began. "
                "For any other, use `beacon run` there."
            )
        plan = plain_plan(target_named(choice.to), (), folder)
        return *agent_program(plan, launch_environment(), None), plan.warnings

    return await _start_terminal(terminals, prepare, choice)


async def install(request: Request) -> Response:
    """Run an agent's installer in a new terminal."""
    terminals, choice = require_terminals(request), await params.body(request, _InstallRequest)
    return await _start_terminal(
        terminals, lambda: (*installer(target_named(choice.to), launch_environment()), []), choice
    )


async def listing(request: Request) -> Response:
    """List the terminals that are running, that have ended, and that were interrupted."""
    terminals = require_terminals(request)
    await terminals.look_for_sessions()
    await _follow_briefs(terminals)
    infos = [[each.info for each in group] for group in (terminals.running(), terminals.ended())]
    await run_in_threadpool(_TITLES.update, *infos)
    records = await run_in_threadpool(interrupted)
    return as_json(
        {
            "sessions": [_row(terminal) for terminal in terminals.running()],
            "ended": [_row(each) | {"exit_code": each.exit_code} for each in terminals.ended()],
            "interrupted": [record.id for record in records],
        }
    )


def _row(terminal: Terminal) -> Json:
    return msgspec.structs.asdict(terminal.info) | {
        "handle": terminal.handle,
        "viewers": len(terminal.viewers),
        "attached": any(viewer.is_shell for viewer in terminal.viewers),
    }


async def _follow_briefs(terminals: Terminals) -> None:
    """Give each terminal that has no other evidence the session that used its brief."""
    briefs = {
        terminal: (terminal.info.brief_id, terminal.info.harness)
        for terminal in terminals.running()
        if terminal.info.brief_id and not terminal.info.session_id
    }
    found = await run_in_threadpool(sessions_of_briefs, briefs.values())
    for terminal, brief in briefs.items():
        if brief in found and not terminal.info.session_id:
            terminals.note_session(terminal, found[brief])


def offers(request: Request) -> Response:
    """Describe each interrupted terminal, with the sessions that can be reopened for it."""
    require_terminals(request)
    catalog = Catalog()
    found = [offer_for(record, catalog) for record in interrupted()]
    return as_json({"interrupted": msgspec.to_builtins(found)})


async def reopen(request: Request) -> Response:
    """Reopen an interrupted terminal's session, or the candidate that the request chooses."""
    terminals, choice = require_terminals(request), await params.body(request, _ReopenRequest)

    def prepare() -> Prepared:
        offer = offer_for(_require_interrupted(request), Catalog())
        wanted = choice.session_id or offer.session_id
        sessions = [offer.session] if offer.session else offer.candidates
        if not (session := next((each for each in sessions if each.id == wanted), None)):
            raise BeaconError(
                "that session cannot be reopened for this terminal: it was not saved, is not one "
                "of its candidates, or has been reopened already."
                if wanted
                else "Beacon cannot tell which session ran there. Choose one with session_id."
            )
        plan = plan_to_reopen(offer, session)
        return *agent_program(plan, launch_environment(), None), plan.warnings

    response = await _start_terminal(terminals, prepare, choice)
    remove_record(request.path_params["id"])
    return response


def dismiss_offer(request: Request) -> Response:
    require_terminals(request)
    remove_record(_require_interrupted(request).id)
    return as_json({})


def _require_interrupted(request: Request) -> Record:
    if record := next((r for r in interrupted() if r.id == request.path_params["id"]), None):
        return record
    raise HTTPException(404, "that terminal has been reopened or dismissed already.")


async def stop(request: Request) -> Response:
    """Stop the terminal if it is running, and dismiss its ending."""
    terminal = require_terminal(request)
    await terminal.stop()
    require_terminals(request).dismiss(terminal)
    return as_json({"exit_code": terminal.exit_code})


async def _start_terminal(
    terminals: Terminals, prepare: Callable[[], Prepared], size: _TerminalSize
) -> Response:
    program, info, warnings = await run_in_threadpool(prepare)
    terminal = await terminals.start(program, info, Size(size.rows, size.cols))
    was_running = terminal.info is not info
    return as_json(
        msgspec.structs.asdict(terminal.info)
        | {"handle": terminal.handle, "warnings": warnings, "was_running": was_running}
    )
