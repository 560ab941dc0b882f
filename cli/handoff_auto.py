"""`beacon handoff auto`."""

import click

from ..handoff.auto.session import AutoStatus
from ..service.auto_handoff import auto_handoff_status, save_handoff_now, unblock_tools
from .options import json_option
from .output import say, say_json

_session_option = click.option(
    "--session",
    metavar="ID",
    help="The default is the session whose shell this is, or else this project's newest.",
)


@click.group()
def auto() -> None:
    """See and steer the automatic handoff of a Codex session."""


@auto.command()
@_session_option
@json_option
def status(session: str | None, as_json: bool) -> None:
    """Show how full the context is, what has been saved, and whether tools are blocked."""
    found = auto_handoff_status(session)
    if as_json:
        say_json(found)
        return
    for label, text in _described(found).items():
        if text:
            say(f"{label:<11}{text}")


@auto.command()
@_session_option
def now(session: str | None) -> None:
    """Save a handoff now. Nothing is blocked."""
    saved = save_handoff_now(session)
    say(f"Saved a handoff of {saved.session_id} in {saved.note_path}")
    say(f"To pick it up in a new session: {saved.pickup_command}")


@auto.command()
@_session_option
def unblock(session: str | None) -> None:
    """Give a session its tools back, until its context has been emptied and fills again."""
    session_id = unblock_tools(session)
    say(f"The tools of {session_id} are not blocked, and stay so for this context window.")


def _described(found: AutoStatus) -> dict[str, str | None]:
    size = f" of {found.window:,}" if found.window else ""
    unset = f"none for this window; set one with `{found.window} = TOKENS` under "
    unset += "[auto_handoff.thresholds] in Beacon's config.toml"
    free = "unblocked for this window" if found.unblocked else "not blocked"
    return {
        "Session": found.session_id,
        "Context": f"{found.tokens:,}{size} tokens" if found.tokens else "not counted yet",
        "Threshold": f"{found.threshold:,}" if found.threshold else unset if found.window else None,
        "State": f"{found.state}: {found.failure}" if found.failure else found.state,
        "Tools": "blocked; `beacon handoff auto unblock` lifts that" if found.blocked else free,
        "Handoff": found.path,
        "Pick up": found.pickup,
    }
