"""The `beacon scan` command."""

import sys
from datetime import datetime
from pathlib import Path

import click

from ..core.config.timezone import zone_name
from ..core.model.finding import Severity, at_least
from ..service.scan import RuleSummary, scan_store
from .alerts import SEVERITY, min_severity_option, show_findings
from .options import json_option, since_option, timezone_option
from .output import count, say, say_json, say_table, warn, when


@click.command()
@click.option(
    "--rules",
    type=click.Path(path_type=Path),
    help="Run the rules in this file, folder or tarball instead of the installed ones.",
)
@click.option(
    "--rule",
    "rule_ids",
    metavar="ID",
    multiple=True,
    help="Run only this rule, even if it is disabled. You can repeat this option.",
)
@since_option
@click.option(
    "--session", metavar="ID", help="Show only findings in sessions whose id contains this text."
)
@min_severity_option
@click.option(
    "--fail-on",
    type=SEVERITY,
    help="Exit with 1 if any finding has this severity or higher, even if it is not shown.",
)
@click.option("--summary", is_flag=True, help="Print one row for each rule, not for each finding.")
@timezone_option
@json_option
def scan(
    rules: Path | None,
    rule_ids: tuple[str, ...],
    since: datetime | None,
    session: str | None,
    min_severity: Severity,
    fail_on: Severity | None,
    summary: bool,
    as_json: bool,
) -> None:
    """Run rules over everything in the store.

    The findings are printed. They are not stored as alerts, and are not sent to any sink.
    """
    show_from = None if summary else min_severity
    result = scan_store(rules, session, since=since, rule_ids=rule_ids, show_from=show_from)
    for warning in result.warnings:
        warn(warning)
    if summary:
        _show_summary([r for r in result.summary() if at_least(r.severity, min_severity)], as_json)
    else:
        show_findings(result.shown, as_json)
    fails = fail_on and any(at_least(each.finding.severity, fail_on) for each in result.found)
    sys.exit(1 if fails else 0)


def _show_summary(rows: list[RuleSummary], as_json: bool) -> None:
    if as_json:
        say_json(rows)
    elif rows:
        header = (
            "RULE",
            "SEVERITY",
            "FINDINGS",
            "SESSIONS",
            f"FIRST ({zone_name()})",
            f"LAST ({zone_name()})",
        )
        say_table(header, map(_summary_row, rows))
    else:
        say("No findings.")


def _summary_row(row: RuleSummary) -> tuple[object, ...]:
    times = (moment and when(moment) for moment in (row.first, row.last))
    return row.rule_id, row.severity, count(row.findings), count(row.sessions), *times
