"""Defines the options that mean the same in every command."""

from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from ..core.config.timezone import choose_zone, zone
from ..core.fs.files import expanded
from ..core.model.times import parse_end, parse_moment
from ..runtimes.names import harness_name, runtime_named
from ..runtimes.registry import RUNTIMES

T = TypeVar("T")


def converted(
    convert: Callable[[str], T],
) -> Callable[[click.Context, object, str | None], T | None]:
    """Return a click callback that applies `convert` to an option's value, if one was given."""
    return lambda _context, _parameter, text: None if text is None else convert(text)


def in_the_zone(
    parse: Callable[[str, tzinfo], datetime],
) -> Callable[[click.Context, object, str | None], datetime | None]:
    """Return a click callback that parses a time in the zone that the user has chosen."""
    return converted(lambda text: parse(text, zone()))


def as_utf8(text: str) -> str:
    """Return the text, or raise an error if it is not UTF-8.

    Python lets an argument hold bytes that are not text, and DuckDB does not accept them.
    """
    try:
        text.encode()
    except UnicodeError:
        raise click.BadParameter("it is not UTF-8 text. Save or type it as UTF-8.") from None
    return text


def completing(names: Iterable[str]) -> Callable[[click.Context, object, str], list[str]]:
    """Return a shell completer for these names. The parameter may take other spellings too."""
    offered = sorted(names)
    return lambda _context, _parameter, typed: [n for n in offered if n.startswith(typed.lower())]


complete_runtime = completing(runtime.name for runtime in RUNTIMES)


def _parse_roots(
    _context: click.Context, _parameter: object, pairs: tuple[str, ...]
) -> dict[str, Path]:
    roots: dict[str, Path] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not path:
            raise click.BadParameter(f'"{pair}" is not RUNTIME=PATH.')
        roots[runtime_named(name).harness] = expanded(path)
    return roots


store_dir_option = click.option(
    "--store-dir",
    "roots",
    metavar="RUNTIME=PATH",
    multiple=True,
    callback=_parse_roots,
    help="Read that runtime's sessions from PATH. You can repeat this option.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
# It is read first, since the options that take a date depend on it.
timezone_option = click.option(
    "--timezone",
    metavar="ZONE",
    is_eager=True,
    expose_value=False,
    callback=converted(choose_zone),
    help="Read dates and show times in this zone, such as Europe/Paris or local. The default is "
    "UTC, or display.timezone in config.toml.",
)
since_option = click.option(
    "--since",
    metavar="WHEN",
    callback=in_the_zone(parse_moment),
    help="Include only what happened since this date or time, or within this age, such as 7d.",
)
until_option = click.option(
    "--until",
    metavar="WHEN",
    callback=in_the_zone(parse_end),
    help="Include only what happened up to this time or age. A date includes that whole day.",
)
_harness_option = partial(
    click.option,
    "--harness",
    metavar="RUNTIME",
    callback=converted(lambda text: harness_name(as_utf8(text))),
    shell_complete=complete_runtime,
)
harness_option = _harness_option(help="Consider only this runtime's sessions.")
session_harness_option = _harness_option(
    help="Name the runtime of the session that --session gives."
)
