"""Options that mean the same in every command."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from ..core.fs.files import expanded
from ..core.model.times import parse_moment
from ..runtimes.names import harness_name, runtime_named
from ..runtimes.registry import RUNTIMES

T = TypeVar("T")


def converted(
    convert: Callable[[str], T],
) -> Callable[[click.Context, object, str | None], T | None]:
    return lambda _context, _parameter, text: None if text is None else convert(text)


def as_utf8(text: str) -> str:
    """Python passes on bytes that are not text, and DuckDB takes none."""
    try:
        text.encode()
    except UnicodeError:
        raise click.BadParameter("it is not UTF-8 text. Save or type it as UTF-8.") from None
    return text


def completing(names: Iterable[str]) -> Callable[[click.Context, object, str], list[str]]:
    """Offers these names to the shell, for a parameter that takes other spellings too."""
    offered = sorted(names)
    return lambda _context, _parameter, typed: [n for n in offered if n.startswith(typed.lower())]


complete_runtime = completing(runtime.name for runtime in RUNTIMES)


def _roots(_context: click.Context, _parameter: object, pairs: tuple[str, ...]) -> dict[str, Path]:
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
    callback=_roots,
    help="Where a runtime's sessions are. May be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
since_option = click.option(
    "--since",
    metavar="WHEN",
    callback=converted(parse_moment),
    help="Only from this date or time (UTC), or of this age, such as 7d.",
)
_harness_option = partial(
    click.option,
    "--harness",
    metavar="RUNTIME",
    callback=converted(lambda text: harness_name(as_utf8(text))),
    shell_complete=complete_runtime,
)
harness_option = _harness_option(help="Only this runtime.")
session_harness_option = _harness_option(help="The runtime of that session.")
