"""Looking into another program's SQLite database, and leaving every file of it as it was."""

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
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_READONLY", "SQLITE_PROTOCOL", "SQLITE_IOERR")


class Tables:
    """One state of a database. The names of tables and columns are the reader's, never data."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = partial(bytes.decode, errors="replace")
        connection.create_function("checksum", 1, crc32, deterministic=True)

    def run(self, sql: str, *values: object) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def columns(self, table: str) -> list[str]:
        """Empty if there is no such table."""
        return [column[1] for column in self.run(f"PRAGMA table_info({table})")]

    def rows(self, table: str, rest: str = "", *values: object) -> list[Row]:
        cursor = self._connection.execute(f"SELECT rowid AS rowid, * FROM {table} {rest}", values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def lacks(self, table: str, expected: Iterable[str]) -> set[str]:
        """Signs of drift."""
        if present := self.columns(table):
            return {f"no column {table}.{name}" for name in expected if name not in present}
        return {f"no table {table}"}

    def digests(
        self, table: str, owner: str, content: Iterable[str], clock: str
    ) -> dict[str, tuple[int, int, float]]:
        """For each `owner`: a checksum of its rows, their bytes, and their latest time."""
        present = self.columns(table)
        if owner not in present:
            return {}
        held = " || ' ' || ".join(f"ifnull({name}, '')" for name in content if name in present)
        blob = f"CAST({held or 'rowid'} AS BLOB)"
        latest = f"max(CAST({clock} AS REAL))" if clock in present else "0"
        sums = f"sum(checksum({blob})), sum(length({blob})), ifnull({latest}, 0)"
        found = self.run(f"SELECT {owner}, {sums} FROM {table} GROUP BY {owner}")
        return {row[0]: row[1:] for row in found}


def look_into(path: str, look: Callable[[Tables], T]) -> T:
    """What `look` finds in one state of the database. It may be called more than once."""
    path, deadline = os.path.realpath(path), time.monotonic() + TIMEOUT_SECONDS
    while True:
        before = signature(path)
        options = _options(path)
        try:
            with _opened(path, options, before) as connection:
                found = look(Tables(connection))
            # Where no lock was held, the owner may have started up and written meanwhile.
            if (options and "mode=ro" in options) or signature(path) == before:
                return found
            failure = sqlite3.OperationalError("it kept changing")
        except sqlite3.Error as error:
            passing = getattr(error, "sqlite_errorname", "").startswith(_PASSING)
            if not passing and signature(path) == before:
                raise
            failure = error
        if time.monotonic() > deadline:
            raise failure
        log.debug("trying %s again: it is busy or has changed", path)
        time.sleep(0.05)


def listed(path: str, look: Callable[[Tables], list[T]], problems: list[str]) -> list[T]:
    try:
        return look_into(path, look)
    except FileNotFoundError:
        pass
    except (sqlite3.Error, OSError) as error:
        log.failure(f"cannot list the sessions in {path}", error)
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            problems.append(f"cannot read {path}: it is locked. The next sync tries it again.")
        else:
            problems.append(unreadable(path, reason(error)))
    return []


def _options(path: str) -> str | None:
    """How to open it so that SQLite makes no side file. None if there is no such way."""
    if os.path.exists(f"{path}-wal"):
        return "mode=ro&readonly_shm=1" if os.path.exists(f"{path}-shm") else None
    with open(path, "rb") as file:
        keeps_a_log = file.read(20)[18:] == b"\2\2"
    # With its log gone, nobody has it open and the file holds every row.
    return "immutable=1" if keeps_a_log else "mode=ro"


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
    """For a log without its index. The copy has no name, so it goes with the connection."""
    import shutil
    import tempfile

    with log.timed(f"copying {path}"), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return sqlite3.connect(f"{copy.as_uri()}?immutable=1", uri=True, check_same_thread=False)
