"""The `beacon endpoint install`, `uninstall` and `hooks` commands."""

import click

from ..deploy.capture import manage
from ..deploy.capture.agents import AGENTS, chosen
from ..runtimes.base.settings import Kind
from ..service.installed_hooks import installed_hooks
from .options import completing, json_option
from .output import say, say_json, say_table, warn

_PORT = click.IntRange(1, 65_535)
_PAST_TENSE = {"create": "Created", "change": "Changed", "remove": "Removed", "start": "Started"}

_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would change, without changing it."
)
_level_option = click.option(
    "--level",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="Use your own settings, or those of the project in the current folder.",
)


def _agents_option(default: str):
    return click.option(
        "--harness",
        metavar="auto|all|LIST",
        shell_complete=completing(["auto", "all", *(agent.runtime.name for agent in AGENTS)]),
        default=default,
        show_default=True,
        help="Choose the agents: auto for those found on this machine, all, or a list of names "
        "separated by commas.",
    )


@click.command()
@_agents_option("auto")
@click.option(
    "--service",
    type=click.Choice(["auto", "systemd", "launchd", "none"]),
    default="auto",
    show_default=True,
    help="Choose the service manager that keeps `beacon endpoint serve` running.",
)
@click.option("--no-start", is_flag=True, help="Write the service's file, but do not start it.")
@click.option(
    "--otlp-grpc-port",
    type=_PORT,
    help="Receive OTLP over gRPC on this port. The default is the last install's port, or else "
    "4317.",
)
@click.option(
    "--otlp-http-port",
    type=_PORT,
    help="Receive OTLP over HTTP on this port. The default is the last install's port, or else "
    "4318.",
)
@click.option("--mcp", is_flag=True, help="Also register `beacon mcp` with the agents.")
@click.option(
    "--auto-handoff",
    is_flag=True,
    help="Also save a handoff automatically before a session's context is full.",
)
@_dry_run_option
def install(
    harness: str,
    service: str,
    no_start: bool,
    otlp_grpc_port: int | None,
    otlp_http_port: int | None,
    mcp: bool,
    auto_handoff: bool,
    dry_run: bool,
) -> None:
    """Set up live capture.

    This adds Beacon's hooks, plugins and OTLP settings to the agents, and installs the service that
    receives their events.
    """
    ports = (otlp_grpc_port, otlp_http_port)
    is_wanted: dict[Kind, bool] = {"mcp": mcp, "auto_handoff": auto_handoff}
    extras: list[Kind] = [kind for kind in is_wanted if is_wanted[kind]]
    done = manage.install(
        chosen(harness), service, ports, start=not no_start, extras=extras, dry_run=dry_run
    )
    _report(done, dry_run)


@click.command()
@_dry_run_option
def uninstall(dry_run: bool) -> None:
    """Remove live capture, but keep the store.

    This takes Beacon out of the agents' settings, and removes the service.
    """
    _report(manage.uninstall(list(AGENTS), dry_run=dry_run), dry_run)


@click.group()
def hooks() -> None:
    """Manage only the hooks and plugins.

    These commands do not touch the OTLP settings or the service.
    """


@hooks.command("install")
@_agents_option("auto")
@_level_option
@_dry_run_option
@json_option
def install_hooks(harness: str, level: str, dry_run: bool, as_json: bool) -> None:
    """Add Beacon's hooks and plugins to the agents."""
    _report(manage.install_hooks(chosen(harness), level, dry_run=dry_run), dry_run, as_json)


@hooks.command("uninstall")
@_agents_option("all")
@_level_option
@_dry_run_option
@json_option
def uninstall_hooks(harness: str, level: str, dry_run: bool, as_json: bool) -> None:
    """Remove Beacon's hooks and plugins from the agents."""
    _report(manage.uninstall_hooks(chosen(harness), level, dry_run=dry_run), dry_run, as_json)


@hooks.command("status")
@_agents_option("all")
@_level_option
@json_option
def hooks_status(harness: str, level: str, as_json: bool) -> None:
    """Show which hooks and plugins are installed."""
    parts = installed_hooks(harness, level)
    if as_json:
        say_json({"hooks": parts})
    else:
        rows = ((part.harness, part.kind, part.state, part.path, part.detail) for part in parts)
        say_table(("RUNTIME", "KIND", "STATE", "PATH", "DETAIL"), rows)


def _report(done: manage.Outcome, dry_run: bool, as_json: bool = False) -> None:
    if as_json:
        say_json(done)
        return
    for change in done.changes:
        verb = f"Would {change.action}" if dry_run else _PAST_TENSE[change.action]
        say(f"{verb} {change.path}: {', '.join(change.what)}")
    if not done.changes:
        say("Nothing to change.")
    if done.backup:
        say(f"The files as they were are in {done.backup}")
    for note in done.notes:
        warn(note)
    if done.next_steps and not dry_run:
        say("\nStill to do:")
        for step in done.next_steps:
            say(f"- {step}")
