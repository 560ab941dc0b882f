"""`beacon doctor` and `beacon endpoint status`."""

import sys
from importlib.metadata import version

import click

from ..core.fs.layout import config_path
from ..deploy.capture import inspection
from ..service.doctor import diagnose, server_health
from ..service.status import status as store_status
from .options import json_option
from .output import say, say_json, say_table, warn, when


@click.group(invoke_without_command=True)
@click.option("--fix", is_flag=True, help="Repair what is Beacon's own, and sync, before checking.")
@json_option
@click.pass_context
def doctor(context: click.Context, fix: bool, as_json: bool) -> None:
    """Check the store, schedule, service, ports, hooks and readers. Exits 1 if any fails."""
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
    """Show each runtime's program, its lanes, and whether its latest session can be read."""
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


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is installed in each agent, and whether the server answers."""
    parts, ports, stored = inspection.inspect(), inspection.installed_ports(), store_status()
    health = server_health(ports[1]) if ports else None
    last_event = max(filter(None, (each.last_event_at for each in stored.runtimes)), default=None)
    if as_json:
        say_json(
            {
                "version": version("beacon-endpoint"),
                "config_path": config_path(),
                "store_path": stored.store_path,
                "service": next((part for part in parts if part.kind == "service"), None),
                "server": health,
                "harnesses": [part for part in parts if part.harness],
                "diagnostics": stored.warnings,
                "waiting_payloads": stored.waiting_payloads,
                "last_event": last_event,
            }
        )
        return
    rows = ((part.harness, part.kind, part.state, part.detail or part.path) for part in parts)
    say_table(("RUNTIME", "PART", "STATE", "WHERE"), rows)
    server = "not set up" if not ports else "answers" if health else "does not answer"
    say(f"\nServer: {server}. {stored.waiting_payloads} payload(s) wait.")
    say(f"Last event: {when(last_event)}")
