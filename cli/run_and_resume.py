"""The `beacon run` and `beacon handoff resume` commands."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from ..core.config.settings import Carry
from ..core.errors import BeaconError
from ..core.model.text import one_line, printable
from ..handoff.export.briefing import Briefing
from ..handoff.launch.plan import Launch, LaunchPlan
from ..runtimes.names import target_named
from ..service.launch import plan_run, recent_sessions
from ..sync.catalog import Catalog, Entry
from .options import converted, json_option
from .output import say_json, warn, when
from .session_options import (
    carry_option,
    complete_target,
    from_message_option,
    from_time_option,
    with_catalog,
)
from .start_agent import attach_option, start_agent

_print_option = click.option(
    "--print",
    "only_show",
    is_flag=True,
    help="Show the plan, without writing, recording or starting anything.",
)


class _AgentCommand(click.Command):
    """A command that passes the arguments after `--` on to the agent.

    It keeps them apart, so that click never takes one for an optional argument.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["extra"] = args[end + 1 :]
        if ctx.params["as_json"] and not ctx.params["only_show"] and not ctx.resilient_parsing:
            raise click.UsageError("--json needs --print: the agent takes over the output.", ctx)
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


@click.command(cls=_AgentCommand)
@click.argument("wanted", metavar="[ID]", required=False)
@click.option(
    "--agent",
    "target",
    metavar="RUNTIME",
    callback=converted(target_named),
    shell_complete=complete_target,
    help="Continue in this runtime. The default is the session's own.",
)
@click.option(
    "--new", is_flag=True, help="Start from a brief even if the session could be reopened."
)
@click.option("--cwd", metavar="DIR", help="Work in DIR instead of the session's directory.")
@carry_option
@from_message_option
@from_time_option
@click.option(
    "--output-dir", type=click.Path(path_type=Path), help="Write the brief in this folder."
)
@attach_option
@_print_option
@json_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@with_catalog
def resume(
    wanted: str | None,
    new: bool,
    cwd: str | None,
    carry: Carry | None,
    output_dir: Path | None,
    attach: bool | None,
    only_show: bool,
    as_json: bool,
    yes: bool,
    extra: list[str],
    **selection: Any,
) -> None:
    """Continue a session, in its own agent or in another.

    Beacon reopens the session if it can, and otherwise starts the agent on a brief of it. Without
    ID, you choose from this project's recent sessions. ARGS are passed to the agent.
    """
    if not wanted:
        picked = _pick_session(selection["catalog"], selection["harness"])
        wanted, selection["harness"] = picked.id, picked.harness
    briefing = Briefing(wanted=wanted, **selection)
    launch = Launch(briefing, new=new, cwd=cwd, carry=carry, extra=extra, output_dir=output_dir)
    _show_plan(launch.plan, only_show, as_json)
    if not only_show and (yes or _confirm()):
        launch.prepare()
        start_agent(launch.plan, launch.brief_id, attach)


@click.command(cls=_AgentCommand)
@click.argument(
    "target", metavar="RUNTIME", callback=converted(target_named), shell_complete=complete_target
)
@click.option("--continue-from", metavar="ID", help="Start the agent on a brief of this session.")
@click.option(
    "--resume",
    "reopen",
    metavar="ID",
    help="Reopen this session, which must be one of RUNTIME's own.",
)
@carry_option
@from_message_option
@from_time_option
@attach_option
@_print_option
@json_option
@with_catalog
def run(
    continue_from: str | None,
    reopen: str | None,
    carry: Carry | None,
    attach: bool | None,
    only_show: bool,
    as_json: bool,
    extra: list[str],
    **selection: Any,
) -> None:
    """Start an agent, on its own or to continue a session.

    ARGS are passed to the agent.
    """
    if "" in (continue_from, reopen):
        raise click.UsageError("the session id is empty. `beacon handoff list` shows the ids.")
    if continue_from and reopen:
        raise click.UsageError("--resume reopens a session and --continue-from starts a new one.")
    has_brief_options = carry or selection["from_message"] is not None or selection["from_time"]
    if has_brief_options and not continue_from:
        raise click.UsageError("--carry, --from-message and --from-time need --continue-from.")
    plan, launch = plan_run(
        continue_from=continue_from, reopen=reopen, carry=carry, extra=extra, **selection
    )
    _show_plan(plan, only_show, as_json)
    if not only_show:
        if launch:
            launch.prepare()
        start_agent(plan, launch and launch.brief_id, attach)


def _show_plan(plan: LaunchPlan, only_show: bool, as_json: bool) -> None:
    if as_json:
        say_json(to_builtins(plan))
        return
    out = sys.stdout if only_show else sys.stderr
    if source := plan.source:
        how = f"from a brief, since {plan.why}" if plan.why else "by reopening it"
        print(one_line(f"Continue {source.harness} {source.id} in {plan.target}, {how}."), file=out)
    if source or only_show:
        command = shlex.join([plan.executable, *plan.args])
        details = {"Directory:": plan.dir, "Brief:": plan.brief_path, "Command:": command}
        for label, text in details.items():
            if text:
                print(printable(f"  {label:<11}{text}"), file=out)
    for warning in plan.warnings:
        warn(warning)


def _confirm() -> bool:
    if not sys.stdin.isatty():
        raise BeaconError("there is no terminal to ask on. Add --yes to go ahead, or --print.")
    return click.confirm("Continue?", default=True, err=True)


def _pick_session(catalog: Catalog, harness: str | None) -> Entry:
    """Ask the user to choose one of this project's recent sessions."""
    if not sys.stdin.isatty():
        raise BeaconError('name a session, or "latest". `beacon handoff list` shows them.')
    entries = recent_sessions(catalog, harness)
    for number, entry in enumerate(entries, 1):
        title = one_line(entry.title or entry.id, 60)
        click.echo(
            f"{number:>2}  {when(entry.updated_at)}  {one_line(entry.harness):<12} {title}",
            err=True,
        )
    chosen = click.prompt("Which", type=click.IntRange(1, len(entries)), default=1, err=True)
    return entries[chosen - 1]
