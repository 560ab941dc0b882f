"""`beacon endpoint import`."""

from pathlib import Path

import click

from .options import json_option
from .output import say, say_json, warn


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@json_option
def import_log(path: Path, as_json: bool) -> None:
    """Take in agent-beacon's runtime.jsonl and its rotations. PATH is that file or its folder."""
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
