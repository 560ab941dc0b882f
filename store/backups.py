"""Back up the store, and prepare a backup to replace it."""

import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import duckdb

from ..core.errors import BeaconError, reason
from ..core.fs.files import cannot_write, private_folder
from ..core.fs.layout import staging_folder, store_path
from .connection import check_blocks, open_copy
from .damage import is_damage, read_every_table
from .database import Database
from .database_copies import copy_bytes, register, remove, replacing_user_file
from .locks import reading
from .memory import raise_if_out_of_memory

_MAGIC_OFFSET, _MAGIC = 8, b"DUCK"


class SavedFile(NamedTuple):
    """One of the user's files, which a backup holds in a table that the store does not have."""

    name: str
    """Its path inside Beacon's folder."""
    content: bytes
    modified_ns: int | None


def back_up(path: Path, files: Sequence[SavedFile] = ()) -> int:
    """Write a checked backup to `path`, and return how many events it has.

    A sync has to wait only while the bytes are copied.
    """
    if not os.path.lexists(store_path()):
        raise BeaconError(f"there is no store at {store_path()} yet. Run `beacon sync` first.")
    if path.is_file() and path.stat().st_size and not _is_a_database(path):
        raise BeaconError(f"{path} exists, and is not a backup. Choose another file.")
    with replacing_user_file(path) as scratch:
        with reading():
            copy_bytes(Path(os.path.realpath(store_path())), scratch)
        try:
            with open_copy(scratch) as database:
                _add_files(database, files)
                events = _check_and_count_events(database)
        except (duckdb.Error, ValueError) as error:
            raise_if_out_of_memory(error, "check the copy of the store")
            if is_damage(error):
                # If only the copy is damaged, its disk is at fault, and this raises nothing.
                with reading() as database:
                    check_blocks(database)
            raise BeaconError(
                f"the copy of {store_path()} does not read back: {reason(error).rstrip('.')}. "
                f"{path} was left as it was. Check its disk's free space, or choose another disk."
            ) from error
    register(path)
    return events


@contextmanager
def working_copy(backup: Path) -> Generator[Database]:
    """Check the backup, and open a working copy of it. The caller must hold the sync lock."""
    if not backup.is_file():
        raise BeaconError(f"{backup} is not a file. Name one that `beacon backup` wrote.")
    if store_path().exists() and backup.samefile(store_path()):
        raise BeaconError(f"{backup} is the store itself. Name a file that `beacon backup` wrote.")
    copy = private_folder(staging_folder()) / "restoring.duckdb"
    try:
        try:
            copy_bytes(backup, copy)
        except OSError as error:
            raise error if error.filename == str(backup) else cannot_write(copy, error) from error
        with open_copy(copy, named=backup) as database:
            _check_and_count_events(database)
            yield database
    except (duckdb.Error, ValueError) as error:
        raise_if_out_of_memory(error, f"restore {backup}")
        cause = reason(error).replace(str(copy), str(backup)).rstrip(".")
        raise BeaconError(
            f"cannot restore {backup}: {cause}. The store was left unchanged. "
            "Name a whole file that `beacon backup` wrote, and check the disk's free space."
        ) from error
    finally:
        remove(copy)


def _add_files(database: Database, files: Sequence[SavedFile]) -> None:
    if not files:
        return
    with database.transaction():
        database.run(
            """CREATE OR REPLACE TABLE internal.saved_files
            (name BLOB NOT NULL, content BLOB NOT NULL, modified_ns BIGINT)"""
        )
        for file in files:
            database.run(
                "INSERT INTO internal.saved_files VALUES ($name, $content, $modified_ns)",
                **file._asdict() | {"name": os.fsencode(file.name)},
            )
    database.run("CHECKPOINT")


def take_files(database: Database) -> list[SavedFile]:
    """Remove the user's files from the working copy of a backup, and return them."""
    if not database.run("FROM duckdb_tables() WHERE table_name = 'saved_files'"):
        return []
    rows = database.run("SELECT name::BLOB, content::BLOB, modified_ns FROM internal.saved_files")
    database.run("DROP TABLE internal.saved_files")
    return [SavedFile(os.fsdecode(name), *rest) for name, *rest in rows]


def _check_and_count_events(database: Database) -> int:
    read_every_table(database)
    return database.value("SELECT count(*) FROM events")


def _is_a_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_MAGIC_OFFSET + len(_MAGIC)).endswith(_MAGIC)


def renew_store_id(database: Database) -> None:
    """Give a restored store a new id: its next revisions are not those that were forwarded."""
    database.run("UPDATE internal.store SET store_id = uuid()")
