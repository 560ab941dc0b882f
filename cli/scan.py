"""The `beacon scan` command."""

import sys
from pathlib import Path

import click

from ..core.model.finding import Severity, at_least
from ..store.alerts import read_with_events
from .alerts import SEVERITY, min_severity_option, show_findings
from .options import json_option
from .output import warn


@click.command()
@click.option(
    "--rules",
    type=click.Path(path_type=Path),
    help="Run the rules in this file, folder or tarball instead of the installed ones.",
)
@click.option(
    "--session", metavar="ID", help="Show only findings in sessions whose id contains this text."
)
@min_severity_option
@click.option(
    "--fail-on",
    type=SEVERITY,
    help="Exit with 1 if any finding has this severity or higher, even if it is not shown.",
)
@json_option
def scan(
    rules: Path | None,
    session: str | None,
    min_severity: Severity,
    fail_on: Severity | None,
    as_json: bool,
) -> None:
    """Run rules over everything in the store.

    The findings are printed. They are not stored as alerts, and are not sent to any sink.
    """
    from ..service.scan import scan_store

    found, warnings = scan_store(rules, session)
    for warning in warnings:
        warn(warning)
    shown = [each for each in found if at_least(each.finding.severity, min_severity)]
    show_findings(read_with_events(shown), as_json)
    sys.exit(1 if fail_on and any(at_least(f.severity, fail_on) for f, _ in found) else 0)
