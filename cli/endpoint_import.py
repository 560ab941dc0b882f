"""The `beacon endpoint import` command."""

from pathlib import Path

import click

from .options import json_option
from .output import say, say_json, warn


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@json_option
def import_log(path: Path, as_json: bool) -> None:
    """Import the history that agent-beacon recorded.

    PATH is agent-beacon's runtime.jsonl, or the folder that holds it. Its rotated files are
    imported too.
    """
    from ..service.import_history import import_history

    done = import_history(path)
    for warning in done.warnings:
        warn(warning)
    if as_json:
        say_json(done)
    else:
        say(
            f"{done.events_emitted:,} new events from {done.lines:,} lines in {done.files} file(s)."
        )
