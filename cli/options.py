"""Options that mean the same in every command."""

from collections.abc import Callable
from typing import TypeVar

import click

from ..core.runtimes import harness_name
from ..core.times import parse_moment

T = TypeVar("T")


def converted(
    convert: Callable[[str], T],
) -> Callable[[click.Context, object, str | None], T | None]:
    return lambda _context, _parameter, text: None if text is None else convert(text)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
since_option = click.option(
    "--since",
    metavar="WHEN",
    callback=converted(parse_moment),
    help="Only from this date or time (UTC), or of this age, such as 7d.",
)
harness_option = click.option(
    "--harness", metavar="RUNTIME", callback=converted(harness_name), help="Only this runtime."
)
