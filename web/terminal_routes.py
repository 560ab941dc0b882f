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
from ..handoff.launch.plan import Launch, plain_plan
from ..handoff.launch.terminal_programs import agent_program, installer
from ..handoff.launch.terminal_sessions import sessions_held
from ..runtimes.names import target_named
from ..store import reading
from ..store.queries import browsing
from ..terminal.program import Extent, Program, Size, TerminalInfo
from ..terminal.terminal import Terminal
from ..terminal.terminals import Terminals
from . import params
from .last_valid_config import last_valid_config
from .launch_environment import launch_environment
from .rendering import as_json

Prepared = tuple[Program, TerminalInfo, list[str]]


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
    """List the running terminals, each with the session that it holds."""
    running = require_terminals(request).running()
    held = await run_in_threadpool(sessions_held, [terminal.info for terminal in running])
    rows = [
        msgspec.structs.asdict(terminal.info)
        | {
            "handle": terminal.handle,
            "session_id": held.get(terminal.info.id),
            "viewers": len(terminal.viewers),
            "attached": any(viewer.is_shell for viewer in terminal.viewers),
        }
        for terminal in running
    ]
    return as_json({"sessions": rows})


async def stop(request: Request) -> Response:
    terminal = require_terminal(request)
    await terminal.stop()
    return as_json({"exit_code": terminal.exit_code})


async def _start_terminal(
    terminals: Terminals, prepare: Callable[[], Prepared], size: _TerminalSize
) -> Response:
    terminals.require_room()  # Check this first, so that no brief is written in vain.
    program, info, warnings = await run_in_threadpool(prepare)
    terminal = await terminals.start(program, info, Size(size.rows, size.cols))
    return as_json(msgspec.structs.asdict(info) | {"handle": terminal.handle, "warnings": warnings})
