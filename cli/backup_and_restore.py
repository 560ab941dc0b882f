"""The `beacon backup` and `beacon restore` commands."""

from pathlib import Path

import click

from ..store.backups import back_up
from .options import json_option
from .output import say, say_json

_file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@_file_argument
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Copy the store to FILE, and check the copy.

    Capture can keep running during the backup.
    """
    events = back_up(file)
    size = file.stat().st_size
    if as_json:
        say_json({"path": str(file.absolute()), "events": events, "bytes": size})
    else:
        say(f"Backed up {events:,} event(s) to {file} ({size / 1e6:,.1f} MB).")


@click.command("restore")
@_file_argument
@json_option
def restore_command(file: Path, as_json: bool) -> None:
    """Replace the store with the backup in FILE.

    The current store is kept in the backups folder.
    """
    from ..service.retention.restore import restore

    done = restore(file)
    if as_json:
        say_json(done)
        return
    say(f"Restored {done.events:,} event(s) of {done.sessions:,} session(s) from {file}.")
    if done.previous_store:
        say(f"The store that it replaces is kept as {done.previous_store}.")
    say("The next sync adds what the agents' own files still have.")
