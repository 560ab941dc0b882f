"""The `beacon usage` command."""

import sys
from datetime import datetime

import click

from ..core.config.timezone import zone, zone_name
from ..core.model.cost_sources import common_source, unpriced_note
from ..core.model.event import TOKEN_COLUMNS
from ..store import reading
from ..store.database import Row
from ..store.queries.usage import GROUPINGS, Grouping, usage
from ..store.queries.user_sql import QueryResult
from .options import completing, json_option, since_option, timezone_option, until_option
from .output import count, dollars, say, say_json, say_table
from .query_formats import FORMATS, format_result

_GROUPING = click.Choice(GROUPINGS, case_sensitive=False)
_COUNTS = ("sessions", *TOKEN_COLUMNS)


def _parse_groupings(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> list[Grouping]:
    names = " ".join(given).replace(",", " ").split() or [""]
    return [_GROUPING.convert(name, parameter, context) for name in names]


@click.command("usage")
@click.option(
    "--by",
    metavar=f"[{'|'.join(GROUPINGS)}]",
    multiple=True,
    default=["day"],
    show_default=True,
    callback=_parse_groupings,
    shell_complete=completing(GROUPINGS),
    help="Choose what each row of totals covers. Give several with commas, as in week,model.",
)
@since_option
@until_option
@timezone_option
@click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="Write the rows in this format.",
)
@json_option
def usage_command(
    by: list[Grouping],
    since: datetime | None,
    until: datetime | None,
    format_name: str,
    as_json: bool,
) -> None:
    """Show how many tokens were used, and what they cost.

    The SOURCE column says where each cost comes from.
    """
    if as_json and format_name not in ("table", "json"):
        raise click.UsageError(f"--json and --format {format_name} disagree. Give one.")
    if since and until and until < since:
        raise click.UsageError("--until is before --since. Swap them.")
    with reading() as database:
        rows = usage(database, by, since, until, zone())
    if as_json or format_name == "json":
        say_json(rows)
    elif format_name != "table":
        _write_rows(rows, format_name)
    elif rows:
        _show_table(rows)
    else:
        say("No usage is stored for that time. `beacon sync` reads it in.")


def _write_rows(rows: list[Row], format_name: str) -> None:
    if rows:
        result = QueryResult(list(rows[0]), [tuple(row.values()) for row in rows])
        sys.stdout.writelines(format_result(result, format_name))


def _show_table(rows: list[Row]) -> None:
    columns = list(rows[0])
    keys = columns[: columns.index("sessions")]
    costs = [row["cost_usd"] for row in rows if row["cost_usd"] is not None]
    lines = [
        [
            *(row[key] for key in keys),
            *(count(row[column]) for column in _COUNTS),
            dollars(row["cost_usd"]),
            row["cost_source"] or "",
        ]
        for row in rows
    ]
    totals = (count(sum(row[column] for row in rows)) for column in TOKEN_COLUMNS)
    cost = dollars(sum(costs) if costs else None)
    source = common_source(row["cost_source"] for row in rows)
    lines.append(["total", *[""] * len(keys), *totals, cost, source or ""])
    headings = (*keys, *_COUNTS, "cost", "source")
    names = (name.removesuffix("_tokens").replace("_", " ") for name in headings)
    say_table([name.upper() for name in names], lines, max_width=48)
    if zone_name() != "UTC" and {"day", "week", "month"} & set(keys):
        say(f"\nDays are those of {zone_name()}.")
    if tokens := sum(row["rehydration_tokens"] for row in rows):
        known = [row["rehydration_cost_usd"] for row in rows if row["rehydration_cost_usd"]]
        say(
            f"\nOf that, {tokens:,} tokens ({dollars(sum(known) if known else None)}) are "
            "rehydration: the first turn after a handoff, in which an agent takes the work up."
        )
    if unpriced := sum(row["unpriced_tokens"] for row in rows):
        say(f"\n{unpriced_note(unpriced)}")
