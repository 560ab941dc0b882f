"""Defines the words and the filters that `beacon search` and `beacon sessions` share."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from ..store import Database
from ..store.queries.search import FIELDS, Field, Place, Query, parse_fields
from .options import (
    as_utf8,
    converted,
    harness_option,
    since_option,
    timezone_option,
    until_option,
)


def _check_words(_context: object, _parameter: object, words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(as_utf8, words))


def _parse_fields(
    _context: object, _parameter: object, lists: tuple[str, ...]
) -> tuple[Field, ...]:
    return parse_fields(",".join(lists)) if lists else FIELDS


_OPTIONS = (
    click.option(
        "--in",
        "fields",
        metavar="FIELDS",
        multiple=True,
        callback=_parse_fields,
        help=f"Look only in these, separated by commas: {', '.join(FIELDS)}.",
    ),
    click.option("--regex", is_flag=True, help="Take the text as one RE2 regular expression."),
    harness_option,
    click.option(
        "--here",
        is_flag=True,
        help="Consider only sessions in the current project, or in the current folder or below it.",
    ),
    click.option(
        "--project",
        metavar="PROJECT",
        callback=converted(as_utf8),
        help="Consider only this project. Give its name, the end of its name, or a folder.",
    ),
    since_option,
    until_option,
    timezone_option,
)


def query_options(*, needs_words: bool) -> Callable[[Any], Any]:
    """Add the argument and the options that `query_from` takes."""

    def add(command: Any) -> Any:
        for option in reversed(_OPTIONS):
            command = option(command)
        words = click.argument("words", nargs=-1, required=needs_words, callback=_check_words)
        return words(command)

    return add


def query_from(
    database: Database,
    *,
    words: tuple[str, ...],
    fields: tuple[Field, ...],
    regex: bool,
    harness: str | None,
    here: bool,
    project: str | None,
    since: datetime | None,
    until: datetime | None,
) -> Query:
    if since and until and since > until:
        raise click.UsageError("--since is later than --until, so nothing can match. Swap them.")
    if len(words) > 1 and not regex:
        # The shell has removed the quotes that kept such an argument together.
        words = tuple(f'"{each}"' if " " in each and '"' not in each else each for each in words)
    place = _place(database, here, project)
    return Query(" ".join(words), fields, regex, harness, place, since, until)


def _place(database: Database, here: bool, project: str | None) -> Place | None:
    if here and project:
        raise click.UsageError("Give --here or --project, not both.")
    if not here and not project:
        return None
    from ..sync.places import place_named, place_of_folder

    return place_named(database, project) if project else place_of_folder(database)
