"""The `beacon alerts` commands, and the printing of alerts, which `scan` and `demo` share."""

import sys
from collections.abc import Iterable
from datetime import datetime
from functools import partial

import click
from click.core import ParameterSource

from ..core.config.settings import load_config
from ..core.config.timezone import in_zone, zone_name
from ..core.errors import BeaconError
from ..core.fs.layout import config_path
from ..core.model.decoding import Json
from ..core.model.finding import SEVERITIES, STATUSES, Finding, Severity, Status
from ..core.model.finding_text import details, sender_of, total_in_words
from ..core.model.outcome import verdict_of
from ..core.model.text import one_line
from ..core.model.to_agent_beacon import summary_value
from ..handoff.lineage.chains import chains
from ..handoff.lineage.drawing import as_tree
from ..handoff.triage import ChosenStatus, alert_filter, change_status
from ..store import reading
from ..store.alerts import listed_alerts, read_with_events, stored_alert
from ..store.sessions import session_titles
from .options import as_utf8, converted, harness_option, json_option, since_option, timezone_option
from .output import note, say, say_json, say_json_list, say_table, when

_WIDTH = 70
_MAX_IDS_SHOWN = 10
SEVERITY = click.Choice(SEVERITIES, case_sensitive=False)
min_severity_option = click.option(
    "--min-severity",
    type=SEVERITY,
    default="info",
    help="Show only alerts of this severity or higher.",
)
_text_option = partial(click.option, callback=converted(as_utf8))


@click.group(invoke_without_command=True)
@since_option
@min_severity_option
@click.option(
    "--status",
    "statuses",
    type=click.Choice(STATUSES, case_sensitive=False),
    multiple=True,
    help="Show only alerts with this status. You can repeat this option.",
)
@_text_option("--rule", metavar="RULE", help="Show only this rule's alerts.")
@_text_option("--session", metavar="ID", help="Show only this session's alerts.")
@harness_option
@_text_option(
    "--project",
    metavar="PROJECT",
    help="Show only this project's alerts. Give its name, the end of its name, or a folder.",
)
@timezone_option
@json_option
@click.pass_context
def alerts(
    context: click.Context,
    since: datetime | None,
    min_severity: Severity,
    statuses: tuple[Status, ...],
    as_json: bool,
    **names: str | None,
) -> None:
    """List the alerts that the rules have raised, newest first."""
    if not context.invoked_subcommand:
        with reading() as database:
            only = alert_filter(database, statuses=statuses, **names)
            found = listed_alerts(database, only, since=since, min_severity=min_severity)
        show_findings(read_with_events(found), as_json)
        if found and not as_json:
            sys.stdout.flush()
            newest = found[0].finding.alert_id[:8]
            note(f"read the steps around an alert with: beacon show --around {newest}")


@alerts.command()
@click.argument("alert_id", metavar="ID")
@timezone_option
@json_option
def show(alert_id: str, as_json: bool) -> None:
    """Show one alert in full.

    This prints the events that matched the rule, and the chain of handoffs around their session.
    """
    with reading() as database:
        alert = stored_alert(database, as_utf8(alert_id))
        # Another machine's alert can arrive before anything else of its session.
        is_stored = (alert.harness, alert.session_id) in session_titles(database)
        chain_list = chains(database, alert.session_id, alert.harness) if is_stored else []
    if not alert.alert_id.startswith(alert_id.lower()):
        note(f"events that arrived later replaced that alert with this one, {alert.alert_id[:8]}")
    if as_json:
        say_json(
            {name: getattr(alert, name) for name in alert.__struct_fields__}
            | {"chain": chain_list[0] if chain_list else None}
        )
        return
    show_alert(alert)
    say(f"\n{as_tree(chain_list)}" if chain_list else "\nIts session has not arrived yet.")


def _add_status_command(name: str, status: ChosenStatus, verb: str, help_text: str) -> None:
    @alerts.command(name, help=help_text)
    @click.argument("ids", metavar="[ID]...", nargs=-1)
    @_text_option(
        "--rule", metavar="RULE", help="Change this rule's alerts, instead of giving ids."
    )
    @_text_option("--note", "text", metavar="TEXT", help="Say why. An empty text removes the note.")
    @json_option
    def _(ids: tuple[str, ...], rule: str | None, text: str | None, as_json: bool) -> None:
        _refuse_options_of_the_list(name)
        done = change_status(status, [as_utf8(each) for each in ids], rule, text)
        if as_json:
            say_json(done)
            return
        shown = [each[:8] for each in done.changed[:_MAX_IDS_SHOWN]]
        listing = ", ".join(shown + ["…"] * (len(done.changed) > len(shown)))
        say(f"{verb} {len(done.changed):,} alert(s): {listing}" if shown else "No alert changed.")
        for old, count in done.unchanged.items():
            say(f"{count:,} alert(s) stay {old}.")


_add_status_command("ack", "acknowledged", "Acknowledged", "Mark alerts as seen.")
_add_status_command(
    "dismiss", "dismissed", "Dismissed", "Mark alerts as harmless, and do not send those that wait."
)
_add_status_command("reopen", "open", "Reopened", "Mark alerts as open again.")


def _refuse_options_of_the_list(command: str) -> None:
    """Refuse `alerts --session S dismiss --rule R`, which would change more than was meant."""
    group = click.get_current_context().parent
    for option in alerts.params:
        if group and group.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"{option.opts[0]} before `{command}` applies only to the list. "
                f"Put ids or options after `{command}`."
            )


@alerts.command("test")
def test_sinks() -> None:
    """Send a sample alert to each sink in config.toml."""
    from ..service.alert_delivery import try_sinks

    outcomes = try_sinks(load_config().alerts.sinks)
    if not outcomes:
        raise BeaconError(f"no sink is set up. Add [[alerts.sinks]] to {config_path()}.")
    for sink, error in outcomes:
        say(f"FAIL  {sink}: {error}" if error else f"ok    {sink}")
    sys.exit(1 if any(error for _, error in outcomes) else 0)


def show_alert(alert: Finding) -> None:
    say(f"{alert.severity.upper()}  {one_line(alert.title)}  ({alert.rule_id})")
    say("\n".join([one_line(alert.reason), "", *details(alert), ""]))
    say_table(
        (f"TIME ({zone_name()})", "RUNTIME", "SESSION", "ACTION", "WHAT"),
        map(_event_row, alert.events),
        300,
    )


def show_findings(findings: Iterable[Finding], as_json: bool = False) -> None:
    if as_json:
        say_json_list(findings)
    elif rows := [_finding_row(each) for each in findings]:
        # The findings of a scan have no status, and only another machine's say where they are from.
        unused = {name for name in ("STATUS", "FROM") if not any(row[name] for row in rows)}
        header = [name for name in rows[0] if name not in unused]
        say_table(header, ([row[name] for name in header] for row in rows), _WIDTH)
    else:
        say("No findings.")


def _finding_row(finding: Finding) -> dict[str, str | None]:
    what = "".join(map(summary_value, finding.events[-1:]))
    return {
        "ID": finding.alert_id[:8],
        f"TIME ({zone_name()})": when(finding.timestamp),
        "SEVERITY": finding.severity,
        "RULE": finding.rule_id,
        "FROM": sender_of(finding),
        "RUNTIME": finding.harness,
        "SESSION": finding.session_id,
        "STATUS": finding.status,
        "OUTCOME": verdict_of(finding.outcome),
        "WHAT": one_line(total_in_words(finding) or what, _WIDTH),
    }


def _event_row(event: Json) -> tuple[str, ...]:
    time = f"{in_zone(datetime.fromisoformat(event['timestamp'])):%Y-%m-%d %H:%M:%S}"
    names = (event["harness"]["name"], event.get("session", {}).get("id", ""))
    return time, *names, event["event"]["action"], summary_value(event)
