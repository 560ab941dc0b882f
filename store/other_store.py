"""Read the rows of another store's file, which is left unchanged and may be in use."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ..core.errors import BeaconError, reason
from ..core.fs.files import private_folder
from ..core.fs.layout import staging_folder, store_path, wal_path
from ..core.model.times import now, to_store_time
from .connection import open_copy
from .database import Database, Row, store_id_of
from .database_copies import copy_bytes, remove
from .memory import raise_if_out_of_memory

_PATIENCE_SECONDS = 30
_ROWS_AT_ONCE = 256
_QUERIES = {
    "sessions": "FROM internal.sessions",
    "events": "FROM events",
    "alerts": """SELECT * REPLACE (coalesce(reason_without_text, reason) AS reason_without_text)
        FROM internal.alerts WHERE replaced_by IS NULL""",
}


def is_a_database(path: Path) -> bool:
    """Return whether the file begins as DuckDB's files do."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


@contextmanager
def other_store(path: Path) -> Generator[Database]:
    """Open a copy of the file, in the current format. The caller must hold the sync lock."""
    if store_path().exists() and path.samefile(store_path()):
        raise BeaconError(f"{path} is this machine's own store. Name another machine's.")
    copy = private_folder(staging_folder()) / "importing.duckdb"
    try:
        _copy_between_writes(Path(os.path.realpath(path)), copy)
        with open_copy(copy, named=path) as database:
            # The file is not trusted, and what should be a table may be a view of any file.
            database.run("SET enable_external_access = false")
            yield database
    except (duckdb.Error, ValueError) as error:
        raise_if_out_of_memory(error, f"import {path}")
        cause = reason(error).replace(str(copy), str(path)).rstrip(".")
        raise BeaconError(
            f"cannot import {path}: {cause}. Name a whole store, or a file that `beacon backup` "
            "wrote, and check the disk's free space."
        ) from error
    finally:
        remove(copy)


def was_just_upgraded(database: Database) -> bool:
    """Return whether the rows are an older release's, in which no Beacon has looked for links."""
    return bool(database.run("FROM internal.link_progress WHERE revision = 0 AND old_until > 0"))


def rows_of_store(database: Database) -> Iterator[tuple[str, str, Row]]:
    """Yield each row as a fleet's files would have it, after its origin and its table's name.

    The rows count as written at the store's last event. The file's own time would make an old
    backup that was just copied look newer than the rows which were pulled since.
    """
    store_id = store_id_of(database)
    written_at = database.value(
        "SELECT coalesce(max(timestamp), 'epoch') FROM events WHERE timestamp <= $now",
        now=to_store_time(now()),
    )
    for table, query in _QUERIES.items():
        for (origin,) in database.run(f"SELECT DISTINCT origin FROM ({query})"):
            sql = f"FROM ({query}) WHERE origin IS NOT DISTINCT FROM $origin"
            for row in each_row(database, sql, origin=origin):
                yield origin or store_id, table, row | {"written_at": written_at}


def each_row(database: Database, sql: str, **parameters: object) -> Iterator[Row]:
    """Yield the rows of a query without their NULLs, and keep only a few in memory."""
    result = database.connection.execute(sql, parameters or None)
    names = [column[0] for column in result.description]
    while rows := result.fetchmany(_ROWS_AT_ONCE):
        for row in rows:
            yield {name: value for name, value in zip(names, row, strict=True) if value is not None}


def _copy_between_writes(source: Path, target: Path) -> None:
    """Copy the file and its log while neither changes, so that DuckDB can recover the copy."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        before = _state_of(source)
        try:
            copy_bytes(source, target)
        except OSError as error:
            if _state_of(source) == before:
                raise BeaconError(
                    f"cannot copy {source} to {target}: {reason(error)}. Check the file's "
                    "permissions and the disk's free space."
                ) from error
        if _state_of(source) == before:
            return
        if time.monotonic() > deadline:
            raise BeaconError(f"{source} keeps changing. Import it once its sync has finished.")
        time.sleep(0.2)


def _state_of(path: Path) -> list[tuple[int, int, int] | None]:
    states: list[tuple[int, int, int] | None] = []
    for file in (path, wal_path(path)):
        try:
            status = file.stat()
            states.append((status.st_ino, status.st_size, status.st_mtime_ns))
        except FileNotFoundError:
            states.append(None)
    return states
