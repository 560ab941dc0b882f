"""The `beacon sessions` command."""

from typing import Any

import click

from ..core.model.session_lookup import short_ids
from ..core.model.text import known_cost
from ..store import reading
from ..store.database import Row
from ..store.pulled_sessions import has_several_hosts
from ..store.queries.browsing import sessions_page, with_known_costs
from ..store.sessions import session_titles
from .options import json_option
from .output import Figure, count, note, say, say_json, say_table, when
from .search_options import query_from, query_options

_HEADER = ("id", "runtime", "last active", "prompts", "cost", "project", "title")
_MAX_CELL_WIDTH = 60


@click.command("sessions")
@query_options(needs_words=False)
@click.option("--subagents", is_flag=True, help="List subagents too.")
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=25,
    help="List at most this many sessions, or all of them with 0. The default is 25.",
)
@json_option
def sessions_command(subagents: bool, limit: int, as_json: bool, **filters: Any) -> None:
    """List the stored sessions, newest first.

    With WORDS, list those in which `beacon search` finds them, or whose title has them.
    """
    with reading() as database:
        query = query_from(database, **filters)
        found, total, _ = sessions_page(database, query, 0, limit or None, subagents=subagents)
        short = short_ids(session_id for _, session_id in session_titles(database))
        names_hosts = has_several_hosts(database)
        found = found if as_json else with_known_costs(database, found)
    if as_json:
        say_json(found)
    elif found:
        rows = (
            (
                short[row["session_id"]],
                row["harness"] + " (subagent)" * (row["relation"] == "subagent"),
                *[row["host"]] * names_hosts,
                when(row["updated_at"]),
                count(row["prompts"]),
                _cost(row),
                row["project"],
                row["title"],
            )
            for row in found
        )
        say_table((*_HEADER[:2], *["host"] * names_hosts, *_HEADER[2:]), rows, _MAX_CELL_WIDTH)
        if total > len(found):
            note(f"these are the newest {len(found):,} of {total:,}. `--limit 0` lists them all.")
    elif short:
        say(
            "No session matches." + ("" if subagents else " Subagents count only with --subagents.")
        )
    else:
        say("The store has no sessions yet. Run `beacon sync`.")


def _cost(session: Row) -> Figure:
    is_partial = session["cost_usd"] is None
    if is_partial and not session["tokens"]:
        return Figure("not recorded")
    return Figure(known_cost(session["known_usd"], is_partial))
