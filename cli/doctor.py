"""The `beacon doctor` and `beacon doctor handoff` commands."""

import sys

import click

from ..service.doctor import diagnose
from .options import json_option
from .output import say, say_json, say_table, warn


@click.group(invoke_without_command=True)
@click.option(
    "--fix", is_flag=True, help="Before checking, repair what Beacon installed, and run a sync."
)
@json_option
@click.pass_context
def doctor(context: click.Context, fix: bool, as_json: bool) -> None:
    """Check that capture works, and say how to fix what does not.

    This checks the store, the last sync, the schedule, service, ports, hooks and readers. It
    exits with 1 if any check fails.
    """
    if context.invoked_subcommand:
        return
    found = diagnose(fix=fix)
    if as_json:
        say_json(found)
    else:
        for repair in found.fixes:
            say(f"fixed {repair}")
        for refusal in found.skipped:
            warn(refusal)
        for check in found.checks:
            say(f"{check.status:<5} {check.name} ({check.target}): {check.message}")
            if check.action:
                say(f"      fix: {check.action}")
    sys.exit(1 if found.status == "fail" else 0)


@doctor.command()
@json_option
def handoff(as_json: bool) -> None:
    """Check that work can be handed to and from each runtime.

    This shows each runtime's program, the ways in which it can receive a brief, and whether its
    latest session can be read.
    """
    from ..service.handoff_doctor import readiness

    runtimes = readiness()
    if as_json:
        say_json({"runtimes": runtimes})
        return
    rows = (
        (each.harness, each.binary_state, ", ".join(each.lanes), each.latest.state, each.path)
        for each in runtimes
    )
    say_table(("RUNTIME", "PROGRAM", "LANES", "LATEST SESSION", "PATH"), rows)
    for each in runtimes:
        is_in_use = each.binary_state != "missing" or each.latest.id
        for remark in filter(None, (is_in_use and each.remark, each.latest.problem)):
            warn(f"{each.harness}: {remark}")
