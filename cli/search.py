"""The `beacon search` command."""

import os
import shlex
import shutil
import sys
import textwrap
from collections import defaultdict
from typing import Any, get_args

import click

from ..core.model.event import SessionKey
from ..core.model.session_lookup import short_ids
from ..core.model.text import one_line
from ..store import Database, reading
from ..store.database import Row
from ..store.pulled_sessions import has_several_hosts
from ..store.queries.search import FIELDS, Query, Sort, search, terms_found_together
from ..store.queries.search_terms import as_typed, split_at_matches, without_filler
from ..store.sessions import session_titles
from .options import json_option
from .output import note, say, say_heading, say_json, when
from .search_options import query_from, query_options

_EVENT_ID_CHARACTERS = 8


@click.command("search")
@query_options(needs_words=True)
@click.option(
    "--sort",
    type=click.Choice(get_args(Sort), case_sensitive=False),
    default="newest",
    help="Put the newest or the most relevant hits first. The default is newest.",
)
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=20,
    help="Show at most this many matches, or all of them with 0. The default is 20.",
)
@json_option
def search_command(sort: Sort, limit: int, as_json: bool, **filters: Any) -> None:
    """Find the prompts, messages and tool calls that have all the WORDS.

    The words may be in any order and any case. A tool call includes its input, output, diff and
    path. Put a phrase in double quotes: beacon search '"no such table" orders'
    """
    with reading() as database:
        query = query_from(database, **filters)
        hits = search(database, query, sort=sort, limit=limit)
        ids = [] if as_json else [session_id for _, session_id in session_titles(database)]
        advice = _advice(database, query) if ids and not hits else []
        if not as_json and not has_several_hosts(database):
            hits = [hit | {"host": None} for hit in hits]
    if as_json:
        say_json(hits)
    elif not hits:
        say("Nothing matches.")
        sys.stdout.flush()
        for line in advice if ids else ["the store has no sessions yet. Run `beacon sync`."]:
            note(line)
    elif sys.stdout.isatty():
        _say_by_session(hits, short_ids(ids), query)
        if len(hits) == limit:
            best = ", or put the best first with --sort relevance" if sort == "newest" else ""
            say(f"There may be more. Raise --limit{best}.")
    else:
        _say_one_by_one(hits, short_ids(ids))


def _say_one_by_one(hits: list[Row], short: dict[str, str]) -> None:
    for hit in hits:
        heading = (when(hit["timestamp"]), hit["harness"], short[hit["session_id"]], hit["action"])
        say(f"{_columns(*heading, _event_id(hit), hit['host'])}\n    {one_line(hit['context'])}")


def _say_by_session(hits: list[Row], short: dict[str, str], query: Query) -> None:
    width = max(shutil.get_terminal_size().columns, 40)
    patterns = [] if os.environ.get("NO_COLOR") else [term.compiled() for term in query.terms()]
    sessions: dict[SessionKey, list[Row]] = defaultdict(list)
    for hit in hits:
        sessions[hit["harness"], hit["session_id"]].append(hit)
    for (harness, session_id), found in sessions.items():
        folder = os.path.basename(found[0]["directory"] or "")
        heading = short[session_id], harness, found[0]["host"], folder, found[0]["title"]
        say_heading(_columns(*heading, width=width))
        for hit in found:
            what = hit["action"] + " (failed)" * hit["failed"]
            call = hit["call"] if hit["call"] != one_line(hit["context"]) else None
            say(
                "  " + _columns(_event_id(hit), when(hit["timestamp"]), what, call, width=width - 2)
            )
            for line in textwrap.wrap(one_line(hit["context"]), width - 6):
                print(f"      {_highlighted(line, patterns)}")
        say()
    session_id = shlex.quote(short[hits[0]["session_id"]])
    say(f"Read around a hit with: beacon show {session_id} --around {_event_id(hits[0])}")


def _columns(*cells: str | None, width: int | None = None) -> str:
    line = "  ".join(one_line(cell) for cell in cells if cell)
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def _event_id(hit: Row) -> str:
    return str(hit["event_id"])[:_EVENT_ID_CHARACTERS]


def _highlighted(line: str, patterns: list[Any]) -> str:
    """Return a line that is already printable, with the terms in bold."""
    pieces = split_at_matches(patterns, line)
    return "".join(f"\x1b[1m{piece}\x1b[0m" if is_match else piece for piece, is_match in pieces)


def _advice(database: Database, query: Query) -> list[str]:
    """Return what to try after a search that found nothing."""
    terms, advice = query.terms(), list[str]()
    if len(terms) > 1:
        advice.append(_fewer_words(database, query))
    elif query.is_regex:
        advice.append("a dot does not match a line break, unless the pattern starts with (?s).")
    elif " " in terms[0].text:
        advice.append("a phrase must match exactly. Without quotes, its words may be in any order.")
    elif any(mark in query.text for mark in ("*", "|", "\\")):
        advice.append("the text was taken literally. Add --regex if it is a pattern.")
    if query.harness or query.place or query.since or query.until or query.fields != FIELDS:
        advice.append("only what your filters allow was searched. Try without them.")
    return advice or ["try a part of the word, or run `beacon sync` if the session is new."]


def _fewer_words(database: Database, query: Query) -> str:
    terms = without_filler(query.terms())
    if found := terms_found_together(database, query._replace(text=as_typed(terms))):
        words = "-- " * found[0].text.startswith("-") + shlex.quote(as_typed(found))
        return (
            "no one prompt, message or tool call has all the words. These have matches:\n"
            f"  beacon search --sort relevance {words}"
        )
    longest = max((term.text for term in terms), key=len)
    return f'nothing has "{longest}". Check its spelling, or leave it out.'
