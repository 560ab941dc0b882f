"""`beacon forget`, `prune` and `redact`."""

import sys
from collections.abc import Sequence
from datetime import datetime

import click

from ..core.errors import BeaconError
from ..core.model.times import parse_long_ago
from ..service.retention.external_copies import Copy
from ..service.retention.forget import Chosen, choose_to_forget, forget
from ..service.retention.prune import prune
from ..service.retention.redact import redact
from .options import converted, harness_option, json_option
from .output import say, say_json, table_lines, warn, when

_MAX_LISTED = 20
_HOLDERS = {
    "backup": "backup",
    "forwarded": "forwarded to",
    "alerts": "alerts sent to",
    "transcript": "the agent's own file",
    "unread": "a payload that was set aside",
}


@click.command("forget")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--project", metavar="DIR", help="Every session that began in this folder or below.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@harness_option
@json_option
def forget_command(
    ids: tuple[str, ...], project: str | None, yes: bool, harness: str | None, as_json: bool
) -> None:
    """Remove sessions for good, with their subagents, alerts, briefs and notes."""
    if bool(ids) == (project is not None) or project == "":
        raise click.UsageError("Give session ids, or --project DIR.")
    chosen, projects = choose_to_forget(ids, project, harness, on_warning=warn)
    if not yes:
        _confirm(chosen, projects)
    done = forget(chosen, projects)
    if as_json:
        say_json(done)
        return
    say(
        f"Forgot {len(done.sessions):,} session(s): {done.events:,} event(s), {done.alerts:,} "
        f"alert(s), {done.briefs:,} brief(s) and {done.notes:,} note(s)."
    )
    _name(done.out_of_reach)
    if project is not None:
        say("To keep its new sessions out too, add the folder to [capture] exclude.")


@click.command("prune")
@click.option(
    "--older-than",
    "before",
    metavar="AGE",
    required=True,
    callback=converted(parse_long_ago),
    help="Such as 90d or 6mo, or a date.",
)
@click.option("--dry-run", is_flag=True, help="Count, and change nothing.")
@json_option
def prune_command(before: datetime, dry_run: bool, as_json: bool) -> None:
    """Remove the sessions that have been idle for longer than AGE. They are not synced back."""
    done = prune(before, dry_run=dry_run)
    if as_json:
        say_json(done)
        return
    say(
        f"{'Would prune' if dry_run else 'Pruned'} {done.sessions:,} session(s) idle since before "
        f"{when(before)} UTC: {done.events:,} event(s) and {done.alerts:,} alert(s)."
    )
    for warning in done.warnings:
        warn(warning)


@click.command("redact")
@json_option
def redact_command(as_json: bool) -> None:
    """Apply today's patterns, and [capture] redact_patterns, to what is already stored."""
    done = redact()
    if as_json:
        say_json(done)
        return
    say(
        f"Redacted {done.events:,} event(s), {done.briefs:,} brief(s), {done.notes:,} note(s) and "
        f"{done.queued_alerts:,} queued alert(s)."
    )
    _name(done.out_of_reach)


def _confirm(chosen: Sequence[Chosen], projects: Sequence[str]) -> None:
    rows = [(c.session_id, c.harness, when(c.updated_at), c.title) for c in chosen[:_MAX_LISTED]]
    lines = [*table_lines(("SESSION", "RUNTIME", "UPDATED (UTC)", "TITLE"), rows, 60)]
    lines += [f"and {len(chosen) - len(rows):,} more"] * (len(chosen) > len(rows))
    lines += [f"and every note of the project {name}" for name in projects]
    click.echo("\n".join(lines), err=True)
    try:
        question = f"Forget {len(chosen):,} session(s)? This cannot be undone."
        agrees = click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        raise BeaconError("nothing was forgotten: nobody answered. Add --yes.") from None
    if not agrees:
        raise BeaconError("nothing was forgotten.")


def _name(copies: Sequence[Copy]) -> None:
    if copies:
        say("Beacon cannot reach these, which may still hold the text:")
    for copy in copies:
        say(f"  {_HOLDERS[copy.kind]}: {copy.place}")
