"""Back up the store, and prepare a backup to replace it."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.files import cannot_write, private_folder
from ..core.fs.layout import staging_folder, store_path
from .connection import open_copy
from .database import Database
from .database_copies import copy_bytes, register, remove, replacing_user_file
from .locks import reading

_MAGIC_OFFSET, _MAGIC = 8, b"DUCK"


def back_up(path: Path) -> int:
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
                events = _check_and_count_events(database)
        except (duckdb.Error, ValueError) as error:
            raise BeaconError(
                f"the copy of {store_path()} does not read back: {reason(error).rstrip('.')}. "
                f"{path} was left as it was. If the store is damaged, restore an earlier backup."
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
        cause = reason(error).replace(str(copy), str(backup)).rstrip(".")
        raise BeaconError(
            f"cannot restore {backup}: {cause}. The store was left unchanged. "
            "Name a whole file that `beacon backup` wrote, and check the disk's free space."
        ) from error
    finally:
        remove(copy)


def _check_and_count_events(database: Database) -> int:
    """Read every table in full, since DuckDB verifies a block's checksum only on reading it."""
    for (table,) in database.run(
        """SELECT format('"{}"."{}"', schema_name, replace(table_name, '"', '""'))
        FROM duckdb_tables() WHERE database_name = current_database()"""
    ):
        with log.timed(f"checking the table {table}"):
            database.run(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}")
    return database.value("SELECT count(*) FROM events")


def _is_a_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_MAGIC_OFFSET + len(_MAGIC)).endswith(_MAGIC)


def renew_store_id(database: Database) -> None:
    """Give a restored store a new id: its next revisions are not those that were forwarded."""
    database.run("UPDATE internal.store SET store_id = uuid()")
