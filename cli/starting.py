"""Starting an agent from a command: under the server if there is one, or else directly."""

import os
import select
import sys
import termios
import time
import tty

import click

from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.model.text import one_line, printable
from ..handoff.launch.foreground import run_in_foreground
from ..handoff.launch.plan import LaunchPlan
from ..handoff.launch.terminal_programs import agent_program
from ..handoff.launch.terminal_sessions import reopening
from ..terminal.attach.client import NotAttached, ServerGone, run_attached
from ..terminal.attach.console import is_interactive
from ..terminal.program import TerminalInfo
from ..terminal.session_starts import VARIABLE
from .output import say, warn

_OFFER_SECONDS = 5

attach_option = click.option(
    "--attach/--no-attach",
    default=None,
    help="Run under Beacon's server, if it is up, so that the dashboard can join.",
)


def start(plan: LaunchPlan, brief_id: str | None, attach: bool | None) -> None:
    """Exits with the agent's code, or with 1 if a signal ended it."""
    if plan.paste:
        say(f"This program takes no first prompt. Paste this into it:\n\n{printable(plan.paste)}\n")
    sys.stdout.flush()
    code = _run(plan, brief_id, attach)
    if code and plan.brief_path:
        warn(f"the agent ended with status {code}. The brief is kept at {plan.brief_path}.", "note")
    sys.exit(code)


def _run(plan: LaunchPlan, brief_id: str | None, attach: bool | None) -> int:
    is_wanted = load_config().terminal.attach if attach is None else attach
    # Inside one of the server's terminals, it can be joined already.
    if not (is_wanted and is_interactive()) or VARIABLE in os.environ:
        return run_in_foreground(plan)
    program, about = agent_program(plan, os.environ, brief_id)
    try:
        code = run_attached(program, about)
    except NotAttached as why:
        if str(why) or attach:
            warn(f"starting it directly: {str(why) or 'no server is running.'}", "note")
        return run_in_foreground(plan)
    except ServerGone:
        return _run(_offer_to_reopen(about), None, attach)
    return code if code >= 0 else 1


def _offer_to_reopen(about: TerminalInfo) -> LaunchPlan:
    click.echo(err=True)
    gone = "Beacon's server stopped, and the agent with it."
    if not (plan := reopening(about)) or not plan.source:
        raise BeaconError(f"{gone} No session was found to reopen; see `beacon handoff list`.")
    command = f"beacon handoff resume {one_line(plan.source.id)}"
    title = one_line(plan.source.title or plan.source.id, 60)
    click.echo(
        f'{gone} Reopening "{title}" in {_OFFER_SECONDS} s. Enter does it now, and n declines.',
        err=True,
    )
    if _declines():
        raise BeaconError(f"not reopened. To do that later: {command}")
    return plan


def _declines() -> bool:
    """Keys that were meant for the agent are thrown away, and any other key is passed over."""
    usual, deadline = termios.tcgetattr(0), time.monotonic() + _OFFER_SECONDS
    tty.setcbreak(0, termios.TCSAFLUSH)
    try:
        while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
            if (key := os.read(0, 64).lower()) in (b"n", b"\x1b", b"\x04", b"", b"\r", b"\n", b"y"):
                return key not in (b"\r", b"\n", b"y")
        return False
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, usual)
