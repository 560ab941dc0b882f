"""Read another program's SQLite database without changing or creating any of its files."""

import os
import sqlite3
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from ...core import log
from ...core.errors import reason
from .files import unreadable
from .sqlite_changes import signature

T = TypeVar("T")
Row = dict[str, Any]

TIMEOUT_SECONDS = 3.0
_TRANSIENT_ERRORS = (
    "SQLITE_BUSY",
    "SQLITE_LOCKED",
    "SQLITE_READONLY",
    "SQLITE_PROTOCOL",
    "SQLITE_IOERR",
)


class Tables:
    """A snapshot of a database. Table and column names come from the reader, never from data."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = partial(bytes.decode, errors="replace")
        connection.create_function("checksum", 1, crc32, deterministic=True)

    def run(self, sql: str, *values: object) -> list[Any]:
        return self._execute(sql, values).fetchall()

    def _execute(self, sql: str, values: tuple[object, ...]) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except UnicodeDecodeError as error:
            # SQLite's message quotes the damaged name, and Python then fails to decode it.
            raise sqlite3.DatabaseError("its schema is damaged") from error

    def columns(self, table: str) -> list[str]:
        """Return a table's column names, or an empty list if there is no such table."""
        return [column[1] for column in self.run(f"PRAGMA table_info({table})")]

    def rows(self, table: str, rest: str = "", *values: object) -> list[Row]:
        """Return a table's rows as dictionaries.

        `rest` is the SQL that follows the table's name.
        """
        cursor = self._execute(f"SELECT rowid AS rowid, * FROM {table} {rest}", values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def missing_columns(self, table: str, expected: Iterable[str]) -> set[str]:
        """Return a warning for each expected column that is missing, or for a missing table."""
        if present := self.columns(table):
            return {f"no column {table}.{name}" for name in expected if name not in present}
        return {f"no table {table}"}

    def digests(
        self, table: str, owner: str, content: Iterable[str], clock: str
    ) -> dict[str, tuple[int, int, float]]:
        """Return a checksum, a size and the latest time of the rows with each value of `owner`."""
        present = self.columns(table)
        if owner not in present:
            return {}
        joined = " || ' ' || ".join(f"ifnull({name}, '')" for name in content if name in present)
        blob = f"CAST({joined or 'rowid'} AS BLOB)"
        latest = f"max(CAST({clock} AS REAL))" if clock in present else "0"
        sums = f"sum(checksum({blob})), sum(length({blob})), ifnull({latest}, 0)"
        found = self.run(f"SELECT {owner}, {sums} FROM {table} GROUP BY {owner}")
        return {row[0]: row[1:] for row in found}


def read_snapshot(path: str, read: Callable[[Tables], T]) -> T:
    """Call `read` on a consistent snapshot of the database, and return its result.

    `read` is called again if the database was busy, or changed meanwhile.
    """
    path, deadline = os.path.realpath(path), time.monotonic() + TIMEOUT_SECONDS
    while True:
        before = signature(path)
        options = _uri_options(path)
        try:
            with _opened(path, options, before) as connection:
                found = read(Tables(connection))
            # Where no lock was held, the owner may have started up and written meanwhile.
            if (options and "mode=ro" in options) or signature(path) == before:
                return found
            failure = sqlite3.OperationalError("it kept changing")
        except sqlite3.Error as error:
            is_transient = getattr(error, "sqlite_errorname", "").startswith(_TRANSIENT_ERRORS)
            if not is_transient and signature(path) == before:
                raise
            failure = error
        if time.monotonic() > deadline:
            raise failure
        log.debug("trying %s again: it is busy or has changed", path)
        time.sleep(0.05)


def list_or_report(path: str, read: Callable[[Tables], list[T]], problems: list[str]) -> list[T]:
    """Return what `read` lists. If the database cannot be read, add a problem instead."""
    try:
        return read_snapshot(path, read)
    except FileNotFoundError:
        pass
    except (sqlite3.Error, OSError) as error:
        log.failure(f"cannot list the sessions in {path}", error)
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            problems.append(f"cannot read {path}: it is locked. The next sync tries it again.")
        else:
            problems.append(unreadable(path, reason(error)))
    return []


def _uri_options(path: str) -> str | None:
    """Return the options with which SQLite makes no side file, or None if there are none."""
    if os.path.exists(f"{path}-wal"):
        return "mode=ro&readonly_shm=1" if os.path.exists(f"{path}-shm") else None
    with open(path, "rb") as file:
        uses_wal = file.read(20)[18:] == b"\2\2"
    # With its log gone, nobody has it open and the file holds every row.
    return "immutable=1" if uses_wal else "mode=ro"


@contextmanager
def _opened(path: str, options: str | None, state: str) -> Generator[sqlite3.Connection]:
    if options is None:
        yield _private_copy(path, state)
        return
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?{options}", 0.1, uri=True)) as connection:
        connection.execute("BEGIN")
        yield connection


@lru_cache(maxsize=1)
def _private_copy(path: str, _state: str) -> sqlite3.Connection:
    """Open a copy of a database whose write-ahead log has no index file.

    The copy is deleted while it is open, so its space is freed with the connection.
    """
    import shutil
    import tempfile

    with log.timed(f"copying {path}"), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return sqlite3.connect(f"{copy.as_uri()}?immutable=1", uri=True, check_same_thread=False)
