"""The `beacon handoff auto` commands."""

import click

from ..handoff.auto.session import AutoStatus
from ..service.auto_handoff import auto_handoff_status, save_handoff_now, unblock_tools
from ..sync.catalog import Catalog
from .options import json_option
from .output import note, say, say_json

_session_option = click.option(
    "--session",
    metavar="ID",
    help="Act on this session. The default is the session that runs this command, or else the "
    "newest one in this worktree or its project.",
)


@click.group()
def auto() -> None:
    """Check or control a Codex session's automatic handoff."""


@auto.command()
@_session_option
@json_option
def status(session: str | None, as_json: bool) -> None:
    """Show the state of a session's automatic handoff.

    This prints how full the context is, what has been saved, and whether tools are blocked.
    """
    found = auto_handoff_status(Catalog(on_latest=note), session)
    if as_json:
        say_json(found)
        return
    for label, text in _status_lines(found).items():
        if text:
            say(f"{label:<11}{text}")


@auto.command()
@_session_option
def now(session: str | None) -> None:
    """Save a handoff now, without blocking any tools."""
    saved = save_handoff_now(Catalog(on_latest=note), session)
    say(f"Saved a handoff of {saved.session_id} in {saved.note_path}")
    say(f"To pick it up in a new session: {saved.pickup_command}")


@auto.command()
@_session_option
def unblock(session: str | None) -> None:
    """Let a session use its tools again.

    They stay unblocked until its context has been emptied and fills up again.
    """
    session_id = unblock_tools(Catalog(on_latest=note), session)
    say(f"The tools of {session_id} are not blocked, and stay so for this context window.")


def _status_lines(found: AutoStatus) -> dict[str, str | None]:
    """Return the text to print for each label. A label with no text is left out."""
    size = f" of {found.window:,}" if found.window else ""
    no_threshold = f"none for this window; set one with `{found.window} = TOKENS` under "
    no_threshold += "[auto_handoff.thresholds] in Beacon's config.toml"
    not_blocked = "unblocked for this window" if found.unblocked else "not blocked"
    return {
        "Session": found.session_id,
        "Context": f"{found.tokens:,}{size} tokens" if found.tokens else "not counted yet",
        "Threshold": f"{found.threshold:,}"
        if found.threshold
        else no_threshold
        if found.window
        else None,
        "State": f"{found.state}: {found.failure}" if found.failure else found.state,
        "Tools": "blocked; `beacon handoff auto unblock` lifts that"
        if found.blocked
        else not_blocked,
        "Handoff": found.path,
        "Pick up": found.pickup,
    }
