"""The `beacon rules show`, `beacon rules except` and `beacon rules exceptions` commands."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click
import msgspec

from ..core.config.timezone import zone_name
from ..core.fs.layout import exceptions_path
from ..core.model.text import one_line
from ..rules import tuning
from ..rules.exception_edits import add_exception, remove_exceptions
from .options import as_utf8, converted, json_option
from .output import say, say_heading, say_json, say_table, warn, when


@click.command("except")
@click.argument("rule_id", metavar="RULE")
@click.argument("condition", callback=converted(as_utf8))
@click.option(
    "--why",
    metavar="TEXT",
    required=True,
    callback=converted(as_utf8),
    help="Say why these events are harmless, for whoever reads the exception later.",
)
@click.option(
    "--until",
    metavar="WHEN",
    callback=converted(tuning.parse_until),
    help="Except only events up to this date or time, or for this long, such as 7d.",
)
@json_option
def except_events(
    rule_id: str, condition: str, why: str, until: datetime | None, as_json: bool
) -> None:
    """Make a rule ignore the events that meet a condition.

    CONDITION is written in CEL, as a rule's own are. RULE may be a built-in rule. Giving the same
    condition again changes the exception's reason and end.

    \b
    Add one:     beacon rules except RULE 'e.branch == "sandbox"' --why "Test branch"
    List them:   beacon rules exceptions [RULE]
    Remove one:  beacon rules exceptions --remove ID
    """
    exception, is_new = add_exception(rule_id, condition, why, until)
    effect = tuning.effect_of(exception)
    if as_json:
        counts = {"stored_alerts": effect.alerts, "excepted_alerts": effect.excepted}
        say_json(msgspec.structs.asdict(tuning.listed(exception)) | counts)
    else:
        end = f", until {when(exception.until)} {zone_name()}" if exception.until else ""
        say(f"{'Added' if is_new else 'Updated'} the exception {exception.id} to {rule_id}{end}.")
        if effect.alerts:
            say(
                f"It covers an event in {effect.excepted:,} of the rule's {effect.alerts:,} stored "
                "alert(s)."
            )
        say(f"See what the rule still finds with: beacon scan --rule {rule_id}")
    _warn_of(effect.warnings)


@click.command("exceptions")
@click.argument("rule_id", metavar="[RULE]", required=False)
@click.option(
    "--remove",
    "ids",
    metavar="ID",
    multiple=True,
    help="Remove the exception with this id. You can repeat this option.",
)
@json_option
def exceptions(rule_id: str | None, ids: tuple[str, ...], as_json: bool) -> None:
    """List or remove the rules' exceptions.

    `beacon rules except` adds one. They are kept in rules/exceptions.toml in Beacon's folder, which
    you can also edit.
    """
    if ids:
        if rule_id:
            raise click.UsageError("--remove takes no RULE. Give --remove once for each id.")
        removed = remove_exceptions(ids)
        if as_json:
            say_json({"removed": [each.id for each in removed]})
        for each in () if as_json else removed:
            say(f"Removed the exception {each.id} from {each.rule}: {one_line(each.condition)}")
        return
    found, warnings = tuning.list_exceptions(rule_id)
    if as_json:
        say_json(found)
    elif found:
        say_table(
            ("ID", "RULE", "STATE", f"UNTIL ({zone_name()})", "CONDITION", "WHY"),
            (
                (e.id, e.rule_id, e.state, e.until and when(e.until), e.condition, e.why)
                for e in found
            ),
            100,
        )
    else:
        say(f"No exceptions. `beacon rules except` adds one to {exceptions_path()}.")
    _warn_of(warnings)


@click.command("show")
@click.argument("rule_id", metavar="ID")
@json_option
def show(rule_id: str, as_json: bool) -> None:
    """Show a rule, its exceptions and how often it has fired."""
    shown = tuning.show_rule(rule_id)
    if as_json:
        say_json(shown.rule | {"exceptions": shown.exceptions, "fired": shown.fired})
    else:
        _show_rule(shown.rule)
        _show_exceptions(shown.exceptions)
        _show_fired(shown.fired)
    _warn_of(shown.warnings)


def _show_rule(rule: dict[str, Any]) -> None:
    say_heading(f"{rule['severity'].upper()}  {one_line(rule['title'])}  ({rule['id']})")
    if rule["description"]:
        say(rule["description"].strip())
    say()
    rows = [(key.title(), rule[key]) for key in ("status", "posture", "source", "path")]
    enabled = "yes" if rule["enabled"] else "no"
    say_table(("", ""), [("Enabled", enabled), *rows, ("Reason", rule["emit"]["reason"])])
    say()
    say(tuning.condition_text(rule))


def _show_exceptions(found: Sequence[tuning.ListedException]) -> None:
    say()
    say_heading("Exceptions")
    for each in found:
        end = f", until {when(each.until)} {zone_name()}" if each.until else ""
        say(f"{each.id}  {each.state}{end}: {one_line(each.why)}")
        say("\n".join(f"  {line}" for line in each.condition.split("\n")))
    if not found:
        say("None. `beacon rules except` adds one.")


def _show_fired(fired: tuning.Fired) -> None:
    say()
    say_heading("Alerts")
    if not fired.total:
        say("None. `beacon scan` shows what the rule finds in your history.")
        return
    statuses = ", ".join(f"{count:,} {name}" for name, count in fired.by_status.items() if count)
    say(f"{fired.total:,} in all: {statuses}.")
    say(f"{fired.last_24_hours:,} in the last 24 hours, and {fired.last_7_days:,} in 7 days.")
    say(f"The last was at {when(fired.last)} {zone_name()}.")


def _warn_of(warnings: Sequence[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        warn(warning)
