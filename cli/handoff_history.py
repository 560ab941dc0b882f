"""The `beacon handoff history` command."""

import click

from ..handoff.export import issued_briefs
from .options import json_option, timezone_option
from .output import count, say, say_json, say_table, warn, when

_HEADER = ("BRIEF", "TIME", "SOURCE", "TARGET", "LANE", "CARRY", "FORK", "BYTES", "TAKEN UP BY")


@click.command()
@timezone_option
@json_option
def history(as_json: bool) -> None:
    """List the briefs that were issued, and who used each."""
    warnings: list[str] = []
    entries = issued_briefs.history(warnings)
    for warning in warnings:
        warn(warning)
    if as_json:
        say_json(entries)
    elif entries:
        rows = (
            (
                *(e.brief_id, when(e.issued_at), f"{e.source_harness} {e.source_session_id}"),
                *(e.target_harness, e.lane, e.carry, e.fork_message, count(e.bytes)),
                e.taken_up_session_id and e.taken_up_session_id + " (verified)" * e.verified,
            )
            for e in entries
        )
        say_table(_HEADER, rows)
    else:
        say("No brief has been handed out yet.")
