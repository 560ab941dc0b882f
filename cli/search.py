"""The `beacon search` command."""

from datetime import datetime

import click

from ..core.model.session_lookup import short_ids
from ..core.model.text import one_line
from ..store import reading
from ..store.queries.search import search
from ..store.sessions import session_titles
from .options import as_utf8, converted, harness_option, json_option, since_option
from .output import say, say_json, when


@click.command("search")
@click.argument("text", callback=converted(as_utf8))
@harness_option
@click.option(
    "--here",
    is_flag=True,
    help="Search only sessions in the current project, or in the current folder or below it.",
)
@since_option
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=20,
    help="Show at most this many matches, or all of them with 0. The default is 20.",
)
@json_option
def search_command(
    text: str, harness: str | None, here: bool, since: datetime | None, limit: int, as_json: bool
) -> None:
    """Find TEXT in prompts, messages, commands and paths.

    The newest matches come first.
    """
    if here:
        from ..service.search import search_here as find
    else:
        find = search
    with reading() as database:
        matches = find(database, text, harness=harness, since=since, limit=limit)
        short = short_ids(session_id for _, session_id in session_titles(database))
    if as_json:
        say_json(matches)
        return
    for match in matches:
        heading = (when(match["timestamp"]), match["harness"], short[match["session_id"]])
        say(f"{'  '.join(heading)}  {match['action']}\n    {one_line(match['context'])}")
    if not matches:
        say("Nothing matches.")
