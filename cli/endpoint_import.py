"""The `beacon endpoint import` command."""

import sys

import click

from .options import json_option
from .output import say, say_json, warn


@click.command("import")
@click.argument("path", type=click.Path())
@json_option
def import_log(path: str, as_json: bool) -> None:
    """Import history from another machine, or from agent-beacon.

    PATH is another store's file or a backup, a folder or s3://BUCKET/PREFIX that machines forward
    Parquet to, or agent-beacon's runtime.jsonl or its folder. A log's rotated files are imported
    too. What is imported is left unchanged.
    """
    from ..service.import_history import import_history

    done = import_history(path)
    for warning in done.warnings:
        warn(warning)
    for error in done.errors:
        warn(error, "error")
    if as_json:
        say_json(done)
    else:
        read = f"{done.lines:,} {'lines' if done.source == 'log' else 'rows'}"
        say(f"{done.events_emitted:,} new events from {read} in {done.files} file(s).")
    if done.errors:
        sys.exit(1)
