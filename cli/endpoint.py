"""The `beacon endpoint` group, with a `sync` and a `status` command for each runtime."""

from pathlib import Path
from typing import Any

import click

from ..runtimes.base.spec import Runtime
from ..runtimes.names import harness_name
from ..runtimes.registry import BY_HARNESS, RUNTIMES
from ..service.round import Round
from ..sync.targets import Target
from .lazy_group import LazyGroup
from .options import json_option
from .output import say, say_json, say_table, warn, when
from .sync import run_sync, summary_of, sync_options


class _Endpoint(LazyGroup):
    """A group that has a subgroup for each runtime, under any spelling of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*(runtime.name for runtime in RUNTIMES), *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        runtime = BY_HARNESS.get(harness_name(cmd_name))
        return _commands_of(runtime) if runtime else super().get_command(ctx, cmd_name)


_COMMANDS = {
    "doctor": "doctor:doctor",
    "hooks": "endpoint_install:hooks",
    "import": "endpoint_import:import_log",
    "install": "endpoint_install:install",
    "schedule": "endpoint_schedule:schedule",
    "serve": "endpoint_serve:serve_command",
    "uninstall": "endpoint_install:uninstall",
    "status": "endpoint_status:status",
}


@click.group(cls=_Endpoint, lazy=_COMMANDS)
def endpoint() -> None:
    """Set up capture on this machine, or sync one runtime."""


def _commands_of(runtime: Runtime) -> click.Group:
    """Build the `sync` and `status` commands for one runtime."""
    group = click.Group(runtime.name, help=f"Sync or list {runtime.title}'s sessions.")
    root_option = click.option(
        runtime.root_flag,
        "root",
        type=click.Path(path_type=Path),
        help=f"Read the sessions in this folder. The default is ~/{runtime.default_root}.",
    )
    state_option = click.option(
        "--state",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Keep the record of how far each session has been read in this file.",
    )

    def summarise(done: Round) -> dict[str, object]:
        return summary_of(done, runtime.unit)

    @group.command("sync", help=f"Read what is new from {runtime.title}.")
    @root_option
    @state_option
    @sync_options
    def _(root: Path | None, state: Path | None, **options: Any) -> None:
        if root and not root.exists():
            raise click.BadParameter(f"{root} does not exist.", param_hint=runtime.root_flag)
        run_sync(lambda: [Target.of(runtime, root, state)], summarise, **options)

    @group.command("status", help=f"List {runtime.title}'s sessions, and whether each is synced.")
    @root_option
    @state_option
    @json_option
    def _(root: Path | None, state: Path | None, as_json: bool) -> None:
        _show_status(Target.of(runtime, root, state), as_json)

    return group


def _show_status(target: Target, as_json: bool) -> None:
    from ..sync.status import runtime_status

    problems: list[str] = []
    status = runtime_status(target, problems)
    for problem in problems:
        warn(problem)
    sessions = status[target.runtime.unit]
    if as_json:
        say_json(status)
    elif not sessions:
        say(f"{target.runtime.title} has no sessions in {target.root}.")
    else:
        say_table(
            ("SESSION", "UPDATED", "SYNCED", "DIRECTORY", "TITLE"),
            (
                (
                    session["session_id"],
                    when(session["updated_at"]),
                    "yes" if session["collected"] else "no",
                    session["workspace"],
                    session["title"],
                )
                for session in sessions
            ),
            max_width=60,
        )
