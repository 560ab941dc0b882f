"""The `beacon alerts` commands, and the printing of alerts, which `scan` and `demo` share."""

import sys
from collections.abc import Iterable
from datetime import datetime

import click

from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.layout import config_path
from ..core.model.decoding import Json
from ..core.model.finding import SEVERITIES, Finding, Severity
from ..core.model.text import one_line
from ..core.model.to_agent_beacon import summary_value
from ..handoff.lineage.chains import chains
from ..handoff.lineage.drawing import as_tree
from ..store import reading
from ..store.alerts import listed_alerts, read_with_events, stored_alert
from .options import json_option, since_option
from .output import note, say, say_json, say_json_list, say_table, when

_WIDTH = 70
SEVERITY = click.Choice(SEVERITIES, case_sensitive=False)
min_severity_option = click.option(
    "--min-severity",
    type=SEVERITY,
    default="info",
    help="Show only alerts of this severity or higher.",
)


@click.group(invoke_without_command=True)
@since_option
@min_severity_option
@json_option
@click.pass_context
def alerts(
    context: click.Context, since: datetime | None, min_severity: Severity, as_json: bool
) -> None:
    """List the alerts that the rules have raised, newest first."""
    if not context.invoked_subcommand:
        with reading() as database:
            found = listed_alerts(database, since=since, min_severity=min_severity)
        show_findings(read_with_events(found), as_json)
        if found and not as_json:
            sys.stdout.flush()
            newest = found[0].finding.alert_id[:8]
            note(f"read the steps around an alert with: beacon show --around {newest}")


@alerts.command()
@click.argument("alert_id", metavar="ID")
@json_option
def show(alert_id: str, as_json: bool) -> None:
    """Show one alert in full.

    This prints the events that matched the rule, and the chain of handoffs around their session.
    """
    with reading() as database:
        alert = stored_alert(database, alert_id)
        chain_list = chains(database, alert.session_id, alert.harness)
    if as_json:
        say_json(
            {name: getattr(alert, name) for name in alert.__struct_fields__}
            | {"chain": chain_list[0]}
        )
        return
    show_alert(alert)
    say(f"\n{as_tree(chain_list)}")


@alerts.command("test")
def test_sinks() -> None:
    """Send a sample alert to each sink in config.toml."""
    from ..forward.sinks.delivery import send_samples

    outcomes = send_samples(load_config().alerts.sinks)
    if not outcomes:
        raise BeaconError(f"no sink is set up. Add [[alerts.sinks]] to {config_path()}.")
    for sink, error in outcomes:
        say(f"FAIL  {sink}: {error}" if error else f"ok    {sink}")
    sys.exit(1 if any(error for _, error in outcomes) else 0)


def show_alert(alert: Finding) -> None:
    say(f"{alert.severity.upper()}  {one_line(alert.title)}  ({alert.rule_id})")
    say(f"{one_line(alert.reason)}\n")
    say_table(
        ("TIME (UTC)", "RUNTIME", "SESSION", "ACTION", "WHAT"), map(_event_row, alert.events), 300
    )


def show_findings(findings: Iterable[Finding], as_json: bool = False) -> None:
    if as_json:
        say_json_list(findings)
    elif rows := [_finding_row(each) for each in findings]:
        say_table(
            ("ID", "TIME (UTC)", "SEVERITY", "RULE", "RUNTIME", "SESSION", "WHAT"), rows, _WIDTH
        )
    else:
        say("No findings.")


def _finding_row(finding: Finding) -> tuple[str, ...]:
    what = one_line("".join(map(summary_value, finding.events[-1:])), _WIDTH)
    names = finding.severity, finding.rule_id, finding.harness, finding.session_id
    return finding.alert_id[:8], when(finding.timestamp), *names, what


def _event_row(event: Json) -> tuple[str, ...]:
    time = event["timestamp"][:19].replace("T", " ")
    names = (event["harness"]["name"], event.get("session", {}).get("id", ""))
    return time, *names, event["event"]["action"], summary_value(event)
