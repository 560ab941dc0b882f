"""The `beacon rules` commands."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from ..core.model.text import one_line
from ..rules.lint import Verdict
from ..service import rule_management
from ..service.exception_lint import lint_with_exceptions
from .options import json_option
from .output import say, say_json, say_table, warn
from .rules_tuning import except_events, exceptions, show


@click.group(commands=[show, except_events, exceptions])
def rules() -> None:
    """Manage the rules that raise alerts."""


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List the built-in and the added rules."""
    rows, warnings = rule_management.installed_rules()
    for warning in warnings:
        warn(warning)
    if as_json:
        say_json(rows)
    else:
        shown = ("id", "severity", "status", "source", "enabled", "title")
        say_table([key.upper() for key in shown], ([row[key] for key in shown] for row in rows))


@rules.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace an installed rule that has the same id.")
def add(path: Path, force: bool) -> None:
    """Check rules, and install them.

    PATH is a rule file, a folder or a tarball. If any rule fails its checks, none is added.
    """
    added = rule_management.add(path, force=force)
    _show_verdicts(added.verdicts)
    if not added.rule_ids:
        warn("nothing was added. Fix the rules above, and try again.", "error")
        sys.exit(1)
    say(f"Added {len(added.rule_ids)} rule(s). They apply to new events; `beacon scan` looks back.")


@rules.command()
@click.argument("rule_id", metavar="ID")
def remove(rule_id: str) -> None:
    """Remove a rule that you added.

    The alerts that it raised are kept.
    """
    rule_management.remove(rule_id)
    say(f"Removed {rule_id}.")


@rules.command()
@click.argument("rule_ids", metavar="ID...", nargs=-1, required=True)
def enable(rule_ids: tuple[str, ...]) -> None:
    """Turn rules back on."""
    rule_management.set_enabled(rule_ids, on=True)
    say(f"Enabled {', '.join(rule_ids)}.")


@rules.command()
@click.argument("rule_ids", metavar="ID...", nargs=-1, required=True)
def disable(rule_ids: tuple[str, ...]) -> None:
    """Turn rules off, whether built in or added."""
    rule_management.set_enabled(rule_ids, on=False)
    say(f"Disabled {', '.join(rule_ids)}.")


@rules.command()
@click.argument("path", type=click.Path(path_type=Path), required=False)
def lint(path: Path | None) -> None:
    """Check rules, and run their tests.

    The default PATH is ./rules, or else the installed rules. Exceptions are checked too.
    """
    sys.exit(0 if _show_verdicts(lint_with_exceptions(path)) else 1)


@rules.command("fields")
@click.option("--markdown", is_flag=True, help="Print a Markdown table.")
@json_option
def list_fields(markdown: bool, as_json: bool) -> None:
    """List the event fields that a rule can use, and what fills each."""
    rows = rule_management.listed_fields()
    if as_json:
        say_json(rows)
    elif markdown:
        say("| Field | Type | Source |\n|---|---|---|")
        say("\n".join(f"| `{row['name']}` | `{row['type']}` | {row['source']} |" for row in rows))
    else:
        shown = ("name", "type", "source")
        say_table(("FIELD", "TYPE", "SOURCE"), ([row[key] for key in shown] for row in rows))


def _show_verdicts(verdicts: Iterable[Verdict]) -> bool:
    """Print the verdicts, and return whether all of them are ok."""
    outcomes: set[str] = set()
    for verdict in verdicts:
        outcomes.add(verdict.outcome)
        name = verdict.rule_id or Path(verdict.file.origin).name
        say(f"{verdict.outcome:<4}  {one_line(name)}  {one_line(verdict.detail)}")
        for warning in verdict.warnings:
            sys.stdout.flush()
            warn(f"{name}: {warning}")
    return outcomes == {"ok"}
