"""The `beacon handoff armed` and `withdraw` commands."""

import click

from ..handoff.delivery import waiting
from ..service.installed_hooks import hook_warnings
from .options import json_option, timezone_option
from .output import say, say_json, say_table, warn, when


@click.command()
@timezone_option
@json_option
def armed(as_json: bool) -> None:
    """List the briefs that wait for a hook to deliver them."""
    briefs = waiting.with_warnings(waiting.waiting_briefs(), hook_warnings)
    if as_json:
        say_json({"armed": briefs})
    elif briefs:
        rows = (
            (
                *(each.brief_id, each.target_harness, each.project, each.source_session_id),
                *(when(each.expires_at), "see the warning" if each.warnings else "ready"),
            )
            for each in briefs
        )
        say_table(("BRIEF", "TARGET", "PROJECT", "SOURCE", "UNTIL", "HOOK"), rows)
        for each in briefs:
            for warning in each.warnings:
                warn(f"{each.brief_id}: {warning}")
    else:
        say("No brief is waiting for a hook.")


@click.command()
@click.argument("brief_id", metavar="BRIEF")
@json_option
def withdraw(brief_id: str, as_json: bool) -> None:
    """Withdraw an armed brief, so that no hook delivers it.

    BRIEF is an id that `beacon handoff armed` lists. The brief's file is kept.
    """
    brief = waiting.withdraw(brief_id)
    if as_json:
        say_json({"withdrawn": brief})
    else:
        say(f"Withdrew the brief {brief_id}, for {brief.target_harness} in {brief.project}.")
