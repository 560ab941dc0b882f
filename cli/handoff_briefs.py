"""The `beacon handoff list`, `export`, `messages` and `estimate` commands."""

import sys
from pathlib import Path
from typing import Any, Literal

import click
from msgspec import to_builtins

from ..core.config.settings import Carry
from ..core.config.timezone import in_zone, zone_name
from ..core.fs.folders import spellings
from ..core.model.text import money
from ..runtimes.names import runtime_named
from ..sync.catalog import Catalog
from .options import json_option, timezone_option
from .output import count, dollars, say, say_json, say_table, warn, when
from .session_options import (
    carry_option,
    from_message_option,
    from_time_option,
    target_option,
    with_catalog,
)

_session_argument = click.argument("wanted", metavar="ID")


@click.command("list")
@click.option(
    "--here",
    is_flag=True,
    help="List only sessions in the current project, or in the current folder or below it.",
)
@click.option("--dir", "folder", metavar="DIR", help="List only sessions in DIR or below it.")
@click.option("--subagents", is_flag=True, help="List subagents too.")
@click.option(
    "--archived", is_flag=True, help="Also list the sessions that only Beacon's store still has."
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=25,
    help="List at most this many sessions, or all of them with 0. The default is 25.",
)
@timezone_option
@json_option
@with_catalog
def list_sessions(
    catalog: Catalog, here: bool, folder: str | None, as_json: bool, **filters: Any
) -> None:
    """List the agents' sessions, newest first.

    This reads the agents' own files, so you need not sync first. Sessions that were pulled from
    other machines are listed too.
    """
    if here and folder:
        raise click.UsageError("Give --here or --dir, not both.")
    if filters["harness"] and not filters["archived"]:
        runtime_named(filters["harness"])  # Only the store can have a runtime with no reader.
    folders = spellings(folder) if folder else ()
    entries = catalog.entries(
        folders=folders, where=catalog.here().holds if here else None, **filters
    )
    if as_json:
        warnings = {"warnings": catalog.warnings} if catalog.warnings else {}
        say_json({"sessions": to_builtins(entries)} | warnings)
    elif entries:
        short = catalog.short_ids(archived=filters["archived"])
        rows = (
            (
                short.get(entry.id, entry.id),
                entry.harness
                + (f" (on {entry.host})" if entry.host else " (archived)" * entry.archived),
                when(entry.updated_at),
                entry.directory,
                entry.title,
            )
            for entry in entries
        )
        say_table(("ID", "RUNTIME", "UPDATED", "DIRECTORY", "TITLE"), rows, max_width=72)
    else:
        say("No sessions were found.")


@click.command()
@_session_argument
@target_option(required=False)
@carry_option
@from_message_option
@from_time_option
@click.option("--print", "to_stdout", is_flag=True, help="Print the brief, and write no file.")
@click.option(
    "--output-dir", type=click.Path(path_type=Path), help="Write the brief in this folder."
)
@click.option(
    "--in-project",
    is_flag=True,
    help="Write the brief in the project's root, and make git ignore it.",
)
@click.option(
    "--deliver",
    type=click.Choice(("file", "hook")),
    default="file",
    help="Choose how the brief is delivered. With hook, the target's next new session in this "
    "project starts with it. The default is file.",
)
@json_option
@with_catalog
def export(
    carry: Carry | None,
    to_stdout: bool,
    output_dir: Path | None,
    in_project: bool,
    deliver: Literal["file", "hook"],
    as_json: bool,
    **selection: Any,
) -> None:
    """Write a brief of a session, and print its path.

    A brief tells another agent what it needs to continue the work. ID is a session's id, a unique
    prefix of six or more characters, or "latest".
    """
    from ..handoff.export.briefing import Briefing
    from ..handoff.export.exporter import export_brief

    if in_project and output_dir:
        raise click.UsageError("Give --in-project or --output-dir, not both.")
    if deliver == "hook" and (to_stdout or in_project or output_dir):
        raise click.UsageError("--deliver hook takes no --print, --in-project or --output-dir.")
    briefing = Briefing(**selection)
    if to_stdout:
        brief, path, warnings = briefing.brief(carry), None, ()
    else:
        brief, path, warnings = export_brief(
            briefing, carry, deliver, _hook_warnings, in_project=in_project, output_dir=output_dir
        )
    for warning in warnings:
        warn(warning)
    for note in brief.notes:
        warn(note, "note")
    if as_json:
        say_json(
            ({"path": str(path)} if path else {"brief": brief.text})
            | {
                "from": briefing.history.origin,
                "session": to_builtins(briefing.entry),
                "brief_id": brief.id,
                "target": briefing.target,
                "carry": brief.carry,
                "fork_message": briefing.fork and briefing.fork.message.index,
                "notes": brief.notes,
            }
        )
    else:
        sys.stdout.write(f"{path}\n" if path else brief.text)


def _hook_warnings(harness: str, directory: str | None) -> list[str]:
    # The installers are slow to import, and only --deliver hook needs them.
    from ..service.installed_hooks import hook_warnings

    return hook_warnings(harness, directory)


@click.command()
@_session_argument
@timezone_option
@json_option
@with_catalog
def messages(as_json: bool, **selection: Any) -> None:
    """List a session's messages.

    The FORK column says whether a brief can end after that message. ID is a session's id, a unique
    prefix of six or more characters, or "latest".
    """
    from ..handoff.export.briefing import Briefing

    briefing = Briefing(**selection)
    points = briefing.points()
    if as_json:
        session = to_builtins(briefing.entry)
        say_json({"session": session, "from": briefing.history.origin, "messages": points})
    elif points:
        rows = (
            (
                *(
                    point.index,
                    point.role,
                    point.time and f"{in_zone(point.time):%Y-%m-%d %H:%M:%S}",
                ),
                "yes" if point.stable else "no" if point.role == "user" else "no: open call",
                *(f"{point.cumulative_share:.0%}", point.tool_calls, point.preview),
            )
            for point in points
        )
        say_table(
            ("N", "ROLE", f"TIME ({zone_name()})", "FORK", "SHARE", "CALLS", "TEXT"),
            rows,
            max_width=72,
        )
    else:
        say("This session is empty: it has no requests and no replies.")


@click.command()
@_session_argument
@target_option(required=True)
@click.option(
    "--target-model",
    metavar="MODEL",
    help="Use this model's prices. The default is the target's model of the same tier as the "
    "session's.",
)
@from_message_option
@from_time_option
@json_option
@with_catalog
def estimate(target_model: str | None, as_json: bool, **selection: Any) -> None:
    """Estimate what it costs to hand a session over.

    This prices each --carry mode on the target, and the cost of staying in the session. ID is a
    session's id, a unique prefix of six or more characters, or "latest".
    """
    from ..handoff.export.briefing import Briefing

    priced = Briefing(**selection).estimate(target_model)
    if as_json:
        say_json(to_builtins(priced))
        return
    say(f"Moving to {priced.target}, read once by {priced.target_model or 'an unknown model'}:\n")
    rows = ((m.carry, count(m.bytes), count(m.tokens), dollars(m.cost_usd)) for m in priced.modes)
    say_table(("CARRY", "BYTES", "TOKENS", "COST"), rows)
    if stay := priced.stay:
        say(f"\nStaying with {stay.model}, at a context of {stay.context_tokens:,} tokens:")
        if cost := stay.next_message_usd:
            low, typical, high = map(money, (cost.low, cost.typical, cost.high))
            say(f"  The next message: {low} low, {typical} typical, {high} high.")
        if stay.warm_cache_usd:
            say(f"  A warm cache saves {money(stay.warm_cache_usd)} a call. A move gives that up.")
    for warning in priced.warnings:
        warn(warning)
