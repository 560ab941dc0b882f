"""Starts the agent for `run` and `resume`, and talks to the user before and after it runs."""

import os
import select
import sys
import termios
import time
import tty

import click

from ..core.errors import BeaconError
from ..core.model.text import one_line, printable
from ..handoff.launch.interrupted import Offer
from ..handoff.launch.plan import LaunchPlan
from ..service.launch import run_agent
from ..sync.catalog import Entry
from .output import say, warn, when

_OFFER_SECONDS = 5
_STOPPED = "Beacon's server stopped, and the agent with it."
_LOSES_ARGUMENTS = "A reopened agent does not get the extra arguments of its first start."

attach_option = click.option(
    "--attach/--no-attach",
    default=None,
    help="Run the agent under Beacon's server, if one is running, so that you can join it from "
    "the dashboard.",
)


def start_agent(plan: LaunchPlan, brief_id: str | None, attach: bool | None) -> None:
    """Run the agent, and exit with its code, or with 1 if a signal ended it."""
    if plan.paste:
        say(f"This program takes no first prompt. Paste this into it:\n\n{printable(plan.paste)}\n")
    sys.stdout.flush()
    code = run_agent(
        plan,
        brief_id,
        attach=attach,
        on_note=lambda text: warn(text, "note"),
        choose_session=_choose_session,
    )
    if code and plan.brief_path:
        warn(f"the agent ended with status {code}. The brief is kept at {plan.brief_path}.", "note")
    sys.exit(code)


def _choose_session(offer: Offer) -> Entry:
    """Return the session to reopen now that the server has stopped, or raise an error."""
    if offer.session:
        _offer_to_reopen(offer.session)
        return offer.session
    if offer.candidates:
        return _ask_which(offer.candidates)
    raise BeaconError(f"{_STOPPED} No session was found to reopen; see `beacon handoff list`.")


def _ask_which(candidates: list[Entry]) -> Entry:
    """Let the user choose a session. There is no default, since that would be a guess."""
    click.echo(
        f"\n{_STOPPED} Beacon cannot tell which session it ran. These were active in its folder:",
        err=True,
    )
    for number, entry in enumerate(candidates, 1):
        title = one_line(entry.title or "", 60)
        click.echo(
            f"{number:>2}  {when(entry.updated_at)}  {one_line(entry.id)}  {title}", err=True
        )
    click.echo(_LOSES_ARGUMENTS, err=True)
    termios.tcflush(0, termios.TCIFLUSH)  # These keys were typed for the agent.
    numbers = click.IntRange(0, len(candidates))
    if chosen := click.prompt("Reopen which (0 for none)", type=numbers, err=True):
        return candidates[chosen - 1]
    raise BeaconError("not reopened. To do that later: beacon handoff resume ID")


def _offer_to_reopen(session: Entry) -> None:
    """Give the user a few seconds to refuse, and raise an error if they do."""
    title = one_line(session.title or session.id, 60)
    click.echo(
        f'\n{_STOPPED} Reopening "{title}" in '
        f"{_OFFER_SECONDS} s. Enter does it now, and n declines.\n{_LOSES_ARGUMENTS}",
        err=True,
    )
    if _declines():
        command = f"beacon handoff resume {one_line(session.id)}"
        raise BeaconError(f"not reopened. To do that later: {command}")


def _declines() -> bool:
    """Wait a few seconds for an answer, and return whether the user said no.

    Keys that were typed for the agent are discarded, and keys that are no answer are ignored.
    """
    saved_mode, deadline = termios.tcgetattr(0), time.monotonic() + _OFFER_SECONDS
    tty.setcbreak(0, termios.TCSAFLUSH)
    try:
        while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
            if (key := os.read(0, 64).lower()) in (b"n", b"\x1b", b"\x04", b"", b"\r", b"\n", b"y"):
                return key not in (b"\r", b"\n", b"y")
        return False
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, saved_mode)
