"""The `beacon endpoint schedule` commands."""

import shlex
from collections.abc import Mapping
from datetime import datetime

import click

from ..core.model.times import iso, parse_duration
from ..deploy.schedule import manage
from ..deploy.schedule.job import Installed, Scope, format_interval
from ..runtimes.base.spec import Runtime
from ..runtimes.names import runtime_named
from .options import complete_runtime, json_option
from .output import say, say_json, warn

_scheduler_option = click.option(
    "--scheduler",
    type=click.Choice(["auto", "cron", "systemd", "launchd"]),
    default="auto",
    show_default=True,
    help="Use this scheduler.",
)


def _scope_option(help: str):
    return click.option("--harness", metavar="RUNTIME", shell_complete=complete_runtime, help=help)


@click.group()
def schedule() -> None:
    """Run a sync at regular intervals.

    The schedule uses cron, a systemd user timer or a launchd agent.
    """


@schedule.command()
@_scope_option("Sync only this runtime.")
@click.option(
    "--every", default="5m", show_default=True, metavar="DURATION", help="Sync this often."
)
@_scheduler_option
@click.option(
    "--print", "only_print", is_flag=True, help="Show what would be written, without writing it."
)
def install(harness: str | None, every: str, scheduler: str, only_print: bool) -> None:
    """Schedule a sync, or change its schedule."""
    scope, interval = _scope(harness), parse_duration(every)
    if only_print:
        print(manage.preview(scope, interval, scheduler), end="")
        return
    done = manage.install(scope, interval, scheduler)
    verb = "Scheduled" if done.changed else "Already scheduled"
    say(f"{verb}: {_title(scope)}, every {format_interval(interval)}, with {done.scheduler}.")
    for warning in done.warnings:
        warn(warning)
    for other in done.also_under:
        only = f" --harness {scope.name}" if scope else ""
        warn(
            f"{other} runs this sync too. To stop that: "
            f"beacon endpoint schedule uninstall --scheduler {other}{only}"
        )


@schedule.command()
@_scope_option("Show only this runtime's own schedule.")
@_scheduler_option
@json_option
def status(harness: str | None, scheduler: str, as_json: bool) -> None:
    """Show what is scheduled, and when sync last succeeded."""
    found = manage.status(_scope(harness), scheduler)
    if as_json:
        jobs = [_as_json(job, found.last_synced(job)) for job in found.jobs]
        say_json({"schedules": jobs, "problems": found.problems})
    elif found.jobs:
        say("\n\n".join(_as_text(job, found.last_synced(job)) for job in found.jobs))
    elif not found.problems:
        say("No schedule found. To add one: beacon endpoint schedule install")
    _fail_on(found.problems)


@schedule.command()
@_scope_option("Remove only this runtime's own schedule.")
@_scheduler_option
@click.option(
    "--print", "only_print", is_flag=True, help="Show what would be removed, without removing it."
)
def uninstall(harness: str | None, scheduler: str, only_print: bool) -> None:
    """Remove Beacon's schedules, but keep the store."""
    found = (manage.status if only_print else manage.uninstall)(_scope(harness), scheduler)
    for job in found.jobs:
        say(f"{'Would remove' if only_print else 'Removed'}: {_summary(job)}.")
    if not found.jobs and not found.problems:
        say("No schedule found.")
    _fail_on(found.problems)


def _scope(harness: str | None) -> Scope:
    return None if harness is None else runtime_named(harness)


def _title(scope: Scope) -> str:
    return f"sync of {scope.title if scope else 'all runtimes'}"


def _summary(job: Installed) -> str:
    when = f"every {format_interval(job.every)}" if job.every else "at times of your own"
    return f"{_title(job.scope)}, {when}, with {job.scheduler}"


def _as_text(job: Installed, synced: Mapping[Runtime, datetime | None]) -> str:
    command = job.command
    rows = [
        ("in", job.location),
        ("runs", shlex.join([command.program, *command.arguments])),
        *(("with", f"{name}={value}") for name, value in command.environment.items()),
        *(
            ("last sync", f"{runtime.title}: {iso(at.replace(microsecond=0)) if at else 'never'}")
            for runtime, at in synced.items()
        ),
    ]
    if not command.program_exists():
        rows.append(("problem", "the program no longer exists. Install the schedule again."))
    if not job.active:
        rows.append(("problem", f"{job.scheduler} is not running it. Install the schedule again."))
    return "\n".join([_summary(job), *(f"  {label:<9}  {text}" for label, text in rows)])


def _as_json(job: Installed, synced: Mapping[Runtime, datetime | None]) -> dict[str, object]:
    return {
        "harness": job.scope.harness if job.scope else None,
        "scheduler": job.scheduler,
        "location": job.location,
        "active": job.active,
        "every_seconds": int(job.every.total_seconds()) if job.every else None,
        "program": job.command.program,
        "program_exists": job.command.program_exists(),
        "arguments": job.command.arguments,
        "environment": job.command.environment,
        "last_synced": {runtime.harness: at for runtime, at in synced.items()},
    }


def _fail_on(problems: list[str]) -> None:
    """Print the problems, and exit with 1 if there are any."""
    for problem in problems:
        warn(problem, "error")
    if problems:
        raise click.exceptions.Exit(1)
