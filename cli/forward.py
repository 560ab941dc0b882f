"""The `beacon forward` commands."""

import sys

import click

from ..core.config.settings import load_config
from ..service import forwarding
from ..service.unattended import variable_warnings
from .options import json_option
from .output import count, say, say_json, say_table, warn, when


@click.group()
def forward() -> None:
    """Send the store's rows to the destinations in config.toml."""


@forward.command()
def run() -> None:
    """Bring every destination up to date.

    This waits until everything is sent, however long that takes.
    """
    forwards = forwarding.require_destinations()
    errors = forwarding.catch_up(forwards)
    for each in forwarding.destination_statuses(forwards):
        if each.warning:
            warn(f"forwarding to {each.name}: {each.warning}")
    for error in errors:
        warn(error, "error")
    sys.exit(1 if errors else 0)


@forward.command()
@json_option
def status(as_json: bool) -> None:
    """Show how far behind each destination is, and its last error."""
    found = forwarding.destination_statuses(load_config().forward)
    if as_json:
        say_json(found)
    elif found:
        rows = (
            (
                s.name,
                s.retention,
                count(s.lag),
                s.set_aside,
                when(s.last_sent_at),
                s.last_error or s.warning,
            )
            for s in found
        )
        say_table(("DESTINATION", "RETENTION", "LAG", "SET ASIDE", "LAST SENT", "LAST ERROR"), rows)
    else:
        say("Nothing is forwarded.")


@forward.command("test")
def test_destinations() -> None:
    """Check that each destination can be reached.

    Nothing from the store is sent.
    """
    errors = [(each.label, forwarding.probe(each)) for each in forwarding.require_destinations()]
    for label, error in errors:
        say(f"FAIL  {label}: {error}" if error else f"ok    {label}")
    for warning in variable_warnings():
        warn(warning)
    sys.exit(1 if any(error for _, error in errors) else 0)
