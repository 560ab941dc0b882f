"""The `beacon endpoint status` command."""

from importlib.metadata import version

import click

from ..core.fs.layout import config_path
from ..service.endpoint_status import endpoint_status
from .options import json_option
from .output import say, say_json, say_table, when


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the state of live capture.

    This prints what is installed in each agent, and whether Beacon's server answers.
    """
    parts, is_server_set_up, health, stored, last_event = endpoint_status()
    if as_json:
        say_json(
            {
                "version": version("beacon-endpoint"),
                "config_path": config_path(),
                "store_path": stored.store_path,
                "service": next((part for part in parts if part.kind == "service"), None),
                "server": health,
                "harnesses": [part for part in parts if part.harness],
                "diagnostics": stored.warnings + stored.problems,
                "waiting_payloads": stored.waiting_payloads,
                "last_event": last_event,
            }
        )
        return
    rows = ((part.harness, part.kind, part.state, part.detail or part.path) for part in parts)
    say_table(("RUNTIME", "PART", "STATE", "WHERE"), rows)
    server = "not set up" if not is_server_set_up else "answers" if health else "does not answer"
    say(f"\nServer: {server}. {stored.waiting_payloads} payload(s) wait.")
    say(f"Last event: {when(last_event)}")
