"""The `beacon forget`, `prune` and `redact` commands."""

import sys
from collections.abc import Sequence
from datetime import datetime

import click

from ..core.config.timezone import zone_name
from ..core.errors import BeaconError
from ..core.model.times import parse_long_ago
from ..service.retention.external_copies import Copy
from ..service.retention.forget import ChosenSession, choose_to_forget, forget
from ..service.retention.prune import prune
from ..service.retention.redact import redact
from .options import harness_option, in_the_zone, json_option, timezone_option
from .output import say, say_json, table_lines, warn, when

_MAX_LISTED = 20
_COPY_LABELS = {
    "old_copy": "an old copy of the store, which a sync removes once no program has it open",
    "kept_copy": "an old copy of the store, which is kept until you delete it",
    "backup": "backup",
    "forwarded": "forwarded to",
    "alerts": "alerts sent to",
    "transcript": "the agent's own file",
    "unread": "a payload that was set aside",
}


@click.command("forget")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--project", metavar="DIR", help="Forget every session that began in this folder or below it."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@harness_option
@json_option
def forget_command(
    ids: tuple[str, ...], project: str | None, yes: bool, harness: str | None, as_json: bool
) -> None:
    """Remove sessions permanently.

    Their subagents, alerts, briefs and notes are removed too.
    """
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
    _list_external_copies(done.out_of_reach)
    if project is not None:
        say("To keep its new sessions out too, add the folder to [capture] exclude.")


@click.command("prune")
@click.option(
    "--older-than",
    "before",
    metavar="AGE",
    required=True,
    callback=in_the_zone(parse_long_ago),
    help="Give an age, such as 90d or 6mo, or a date.",
)
@click.option("--dry-run", is_flag=True, help="Count what would be removed, without removing it.")
@timezone_option
@json_option
def prune_command(before: datetime, dry_run: bool, as_json: bool) -> None:
    """Remove the sessions that have been idle for longer than AGE.

    A later sync does not bring them back.
    """
    done = prune(before, dry_run=dry_run)
    if as_json:
        say_json(done)
        return
    say(
        f"{'Would prune' if dry_run else 'Pruned'} {done.sessions:,} session(s) idle since before "
        f"{when(before)} {zone_name()}: {done.events:,} event(s) and {done.alerts:,} alert(s)."
    )
    for warning in done.warnings:
        warn(warning)


@click.command("redact")
@json_option
def redact_command(as_json: bool) -> None:
    """Redact secrets in what is already stored.

    This applies the current built-in patterns, and those in [capture] redact_patterns.
    """
    done = redact()
    if as_json:
        say_json(done)
        return
    say(
        f"Redacted {done.events:,} event(s), {done.briefs:,} brief(s), {done.notes:,} note(s) and "
        f"{done.queued_alerts:,} queued alert(s)."
    )
    _list_external_copies(done.out_of_reach)


def _confirm(chosen: Sequence[ChosenSession], projects: Sequence[str]) -> None:
    """List what would be forgotten, and raise an error unless the user agrees."""
    rows = [(c.session_id, c.harness, when(c.updated_at), c.title) for c in chosen[:_MAX_LISTED]]
    lines = [*table_lines(("SESSION", "RUNTIME", f"UPDATED ({zone_name()})", "TITLE"), rows, 60)]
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


def _list_external_copies(copies: Sequence[Copy]) -> None:
    if copies:
        say("Beacon cannot reach these, which may still hold the text:")
    for copy in copies:
        say(f"  {_COPY_LABELS[copy.kind]}: {copy.place}")
