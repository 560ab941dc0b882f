"""The `beacon status` command."""

import click

from ..core.config.timezone import zone_name
from ..service.status import status
from .options import json_option, timezone_option
from .output import count, say, say_json, say_table, warn, when


@click.command("status")
@timezone_option
@json_option
def status_command(as_json: bool) -> None:
    """Show what Beacon has captured.

    This also shows when each runtime was last synced, what is still waiting, and why a sync failed.
    """
    now = status()
    if as_json:
        say_json(now)
        return
    size = f"{now.store_bytes / 1e6:,.1f} MB" if now.store_bytes else "not created yet"
    say(f"Store: {now.store_path} ({size}, {now.retention} retention)")
    for old in now.old_copies:
        say(f"Old copy: {old.path} ({old.bytes / 1e6:,.1f} MB) is {old.describe()}")
    for pull in now.pulls:
        last = f", the last at {when(pull.last_pulled_at)} {zone_name()}" * bool(pull.files)
        say(f"Pulls from {pull.location}: {pull.summary}{last}.")
    if now.waiting_since:
        say(f"Work has been waiting since {when(now.waiting_since)} {zone_name()}.")
    if now.waiting_payloads:
        say(f"{now.waiting_payloads:,} payload(s) from hooks and OTLP wait for the next sync.")
    if now.waiting_alerts:
        say(f"{now.waiting_alerts:,} alert(s) wait for a sink. `beacon alerts test` says why.")
    say()
    say_table(
        (
            "RUNTIME",
            "SESSIONS",
            "ARCHIVED",
            "HANDOFFS",
            "WAITING",
            f"LAST SYNC ({zone_name()})",
            "FOLDER",
        ),
        (
            (
                runtime.harness,
                *map(count, (runtime.sessions, runtime.archived_sessions, runtime.handoffs)),
                count(runtime.waiting_sessions),
                when(runtime.last_synced_at),
                runtime.root and runtime.root + ("" if runtime.present else " (not found)"),
            )
            for runtime in now.runtimes
        ),
    )
    for warning in now.warnings:
        if warning not in now.problems:
            warn(warning)
    for problem in now.problems:
        warn(problem, "error")
