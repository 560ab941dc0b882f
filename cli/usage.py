"""The `beacon usage` command."""

from datetime import datetime

import click

from ..core.model.cost_sources import common_source
from ..core.model.event import TOKEN_COLUMNS
from ..store import reading
from ..store.database import Row
from ..store.queries.usage import GROUPINGS, Grouping, usage
from .options import json_option, since_option
from .output import count, dollars, say, say_json, say_table

_COUNTS = ("sessions", *TOKEN_COLUMNS)


@click.command("usage")
@click.option(
    "--by",
    type=click.Choice(GROUPINGS, case_sensitive=False),
    default="day",
    show_default=True,
    help="Choose what each row of totals covers.",
)
@since_option
@json_option
def usage_command(by: Grouping, since: datetime | None, as_json: bool) -> None:
    """Show how many tokens were used, and what they cost.

    The SOURCE column says where each cost comes from.
    """
    with reading() as database:
        rows = usage(database, by, since)
    if as_json:
        say_json(rows)
    elif rows:
        _show_table(rows)
    else:
        say("No usage is stored for that time. `beacon sync` reads it in.")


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
    if tokens := sum(row["rehydration_tokens"] for row in rows):
        known = [row["rehydration_cost_usd"] for row in rows if row["rehydration_cost_usd"]]
        say(
            f"\nOf that, {tokens:,} tokens ({dollars(sum(known) if known else None)}) are "
            "rehydration: the first turn after a handoff, in which an agent takes the work up."
        )
    if unpriced := sum(row["unpriced_tokens"] for row in rows):
        say(
            f"\nThe cost leaves out {unpriced:,} tokens of models with no known price. "
            "Add them under [prices] in config.toml."
        )
