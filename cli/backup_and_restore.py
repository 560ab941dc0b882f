"""The `beacon backup` and `beacon restore` commands."""

from pathlib import Path

import click

from ..core.fs.layout import config_path
from ..store.backups import SavedFile, back_up
from .options import json_option
from .output import say, say_json

_file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@_file_argument
@click.option(
    "--all",
    "with_files",
    is_flag=True,
    help="Also take the notes, rules, config and records. The config can hold secrets.",
)
@json_option
def backup(file: Path, with_files: bool, as_json: bool) -> None:
    """Copy the store to FILE, and check the copy.

    Capture can keep running during the backup.
    """
    files: list[SavedFile] = []
    if with_files:
        from ..service.retention.user_files import files_to_back_up

        files += files_to_back_up()
    events, names = back_up(file, files), [each.name for each in files]
    size = file.stat().st_size
    if as_json:
        say_json({"path": str(file.absolute()), "events": events, "bytes": size, "files": names})
        return
    also = f" and {len(names):,} file(s)" if with_files else ""
    say(f"Backed up {events:,} event(s){also} to {file} ({size / 1e6:,.1f} MB).")
    if config_path().name in names:
        say("It holds config.toml, with any tokens and webhook URLs that are in it.")


@click.command("restore")
@_file_argument
@click.option(
    "--store-only", is_flag=True, help="Leave the notes, rules and config as they are now."
)
@json_option
def restore_command(file: Path, store_only: bool, as_json: bool) -> None:
    """Replace the store with the backup in FILE.

    If it was made with --all, its notes, rules and config are put back too. Whatever is replaced is
    kept in the backups folder.
    """
    from ..service.retention.restore import restore

    done = restore(file, store_only=store_only)
    if as_json:
        say_json(done)
        return
    say(f"Restored {done.events:,} event(s) of {done.sessions:,} session(s) from {file}.")
    if done.previous_store:
        say(f"The store that it replaces is kept as {done.previous_store}.")
    if done.files:
        say(f"Put back {len(done.files):,} file(s).")
    if config_path().name in done.files:
        say("config.toml is now the backup's. Check its [capture] settings before the next sync.")
    if done.previous_files:
        say(f"The files that were replaced are kept in {done.previous_files}.")
    say("The next sync adds what the agents' own files still have.")
