"""`beacon endpoint install`, `uninstall` and `hooks`."""

import click

from ..deploy.capture import manage
from ..deploy.capture.agents import AGENTS, chosen
from ..runtimes.base.settings import Kind
from ..service.installed_hooks import installed_hooks
from .options import completing, json_option
from .output import say, say_json, say_table, warn

_PORT = click.IntRange(1, 65_535)
_PAST = {"create": "Created", "change": "Changed", "remove": "Removed", "start": "Started"}

_dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and stop.")
_level_option = click.option(
    "--level",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="Your own settings, or those of the project in this folder.",
)


def _agents_option(default: str):
    return click.option(
        "--harness",
        metavar="auto|all|LIST",
        shell_complete=completing(["auto", "all", *(agent.runtime.name for agent in AGENTS)]),
        default=default,
        show_default=True,
        help="The agents found here, all of them, or names with commas between.",
    )


@click.command()
@_agents_option("auto")
@click.option(
    "--service",
    type=click.Choice(["auto", "systemd", "launchd", "none"]),
    default="auto",
    show_default=True,
    help="What keeps `beacon endpoint serve` running.",
)
@click.option("--no-start", is_flag=True, help="Write the service's file, but do not start it.")
@click.option("--otlp-grpc-port", type=_PORT, help="The default is the last install's, or 4317.")
@click.option("--otlp-http-port", type=_PORT, help="The default is the last install's, or 4318.")
@click.option("--mcp", is_flag=True, help="Also register `beacon mcp` with the agents.")
@click.option("--auto-handoff", is_flag=True, help="Also save a handoff before a context runs out.")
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
    """Set up live capture: the agents' hooks, plugins and OTLP settings, and the service."""
    ports = (otlp_grpc_port, otlp_http_port)
    asked: dict[Kind, bool] = {"mcp": mcp, "auto_handoff": auto_handoff}
    extras: list[Kind] = [kind for kind in asked if asked[kind]]
    done = manage.install(
        chosen(harness), service, ports, start=not no_start, extras=extras, dry_run=dry_run
    )
    _report(done, dry_run)


@click.command()
@_dry_run_option
def uninstall(dry_run: bool) -> None:
    """Take Beacon out of the agents' settings, and remove the service. The store stays."""
    _report(manage.uninstall(list(AGENTS), dry_run=dry_run), dry_run)


@click.group()
def hooks() -> None:
    """Manage hooks and plugins alone, with no OTLP and no service."""


@hooks.command("install")
@_agents_option("auto")
@_level_option
@_dry_run_option
@json_option
def install_hooks(harness: str, level: str, dry_run: bool, as_json: bool) -> None:
    """Add Beacon's hooks and plugins."""
    _report(manage.install_hooks(chosen(harness), level, dry_run=dry_run), dry_run, as_json)


@hooks.command("uninstall")
@_agents_option("all")
@_level_option
@_dry_run_option
@json_option
def uninstall_hooks(harness: str, level: str, dry_run: bool, as_json: bool) -> None:
    """Remove Beacon's hooks and plugins."""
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
        verb = f"Would {change.action}" if dry_run else _PAST[change.action]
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
