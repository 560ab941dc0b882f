"""The `beacon show` command."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ..handoff.show.as_json import as_json as json_lines
from ..handoff.show.as_markdown import as_markdown
from ..handoff.show.as_text import as_text
from ..handoff.show.loading import Request, load_page
from ..handoff.show.page import Page
from ..store.database_copies import replacing_user_file
from ..sync.catalog import Catalog
from .options import (
    as_utf8,
    converted,
    harness_option,
    json_option,
    store_dir_option,
    timezone_option,
)
from .output import note, warn

_FORMATS = {"text": as_text, "markdown": as_markdown, "json": json_lines}
_FORMAT_OF_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".json": "json"}
_STYLES: dict[str, dict[str, Any]] = {
    "user": {"fg": "green", "bold": True},
    "agent": {"fg": "blue", "bold": True},
    "error": {"fg": "red"},
    "quiet": {"dim": True},
    "call": {"fg": "cyan"},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
    "mark": {"fg": "yellow", "reverse": True},
}
_LINES_PER_WRITE = 200


@click.command()
@click.argument("session", metavar="[ID]", required=False, callback=converted(as_utf8))
@click.option(
    "--tools", is_flag=True, help="Show each tool call's input and output, and the thinking."
)
@click.option(
    "--around",
    metavar="EVENT_ID",
    help="Show only the steps around this event or alert, and mark it. Its id's first eight "
    "characters are enough.",
)
@click.option(
    "--context",
    type=click.IntRange(min=0),
    metavar="N",
    default=5,
    help="With --around, show this many steps on each side. The default is 5.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="Write the session in this format. The default follows the extension of the --output "
    "file, or else is text.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the session to this file.",
)
@json_option
@harness_option
@store_dir_option
@timezone_option
def show(
    format_name: str | None,
    output: Path | None,
    as_json: bool,
    roots: dict[str, Path],
    **wanted: Any,
) -> None:
    """Print a session for a person to read.

    ID is a session's id, a unique prefix of six or more characters, RUNTIME/ID or "latest". With
    --around you can leave it out.
    """
    request = Request(**wanted)
    if request.session is None and request.around is None:
        raise click.UsageError('Give a session\'s ID, "latest" or --around EVENT_ID.')
    if as_json and format_name not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {format_name}, not both.")
    implied = "json" if as_json else _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "")
    format_name = format_name or implied or "text"
    catalog = Catalog(roots, on_latest=note)
    try:
        page = load_page(catalog, request)
    finally:
        for warning in dict.fromkeys(catalog.warnings):
            warn(warning)
    if output:
        _save(page, format_name, output)
    elif sys.stdout.isatty():
        _page(page, format_name)
    else:
        _print(_FORMATS[format_name](page))


def _save(page: Page, format_name: str, output: Path) -> None:
    transcript = page.session.source_path
    if transcript and os.path.realpath(transcript) == os.path.realpath(output):
        raise click.UsageError(f"{output} is the session's own transcript. Choose another file.")
    with replacing_user_file(output) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(_pieces(_FORMATS[format_name](page)))


def _page(page: Page, format_name: str) -> None:
    # As with git, less then shows colours, and exits at once if the text fits on the screen.
    os.environ.setdefault("LESS", "-FRX")
    style = None if os.environ.get("NO_COLOR") else _styled
    width = shutil.get_terminal_size().columns
    lines = as_text(page, width, style) if format_name == "text" else _FORMATS[format_name](page)
    click.echo_via_pager(_pieces(lines))


def _print(lines: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(_pieces(lines))
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has all that it wants. What is still buffered must go nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    """Join the lines into larger pieces, since click flushes the pager's pipe after each."""
    remaining = iter(lines)
    while some := list(islice(remaining, _LINES_PER_WRITE)):
        yield "\n".join(some) + "\n"


def _styled(text: str, role: str) -> str:
    return click.style(text, **_STYLES.get(role, {"bold": True}))
