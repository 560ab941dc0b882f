"""Wrap a DuckDB connection with the few helpers that Beacon's own SQL needs."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ..core import log
from ..core.errors import BeaconError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]


class Column(NamedTuple):
    """A column of a table, as DESCRIBE reports it."""

    name: str
    type: str
    default: str | None

    def or_default(self) -> str:
        """Return the SQL that selects this column, with its default in place of NULL."""
        name = f'"{self.name}"'
        return f"coalesce({name}, {self.default}) AS {name}" if self.default else name


def quoted(text: object) -> str:
    """Return a SQL string literal, for the few places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def attachable(path: Path, advice: str = "Set BEACON_HOME to another folder") -> str:
    """Return the path as a literal for ATTACH, or raise an error if DuckDB would misread it.

    ATTACH takes a backslash for a slash, and `?` for the start of a URL's query.
    """
    if {"\\", "?"} & set(str(path)):
        raise BeaconError(f"DuckDB cannot use {path}, whose path holds \\ or ?. {advice}.")
    return quoted(path)


class Database:
    """An open connection. Its methods take values as `$named` parameters."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection
        self.format = 0
        self.revision = 0
        self._columns: dict[str, list[Column]] = {}

    @cached_property
    def connection(self) -> "DuckDBPyConnection":
        """DuckDB's own connection, with all of its methods."""
        import_module("duckdb")  # This adds those that `engine` lacks, such as `sql`.
        return self._connection

    def run(self, sql: str, /, **parameters: object) -> list[tuple[Any, ...]]:
        """Run the SQL, and return its rows as tuples."""
        return self._connection.execute(sql, parameters or None).fetchall()

    def rows(self, sql: str, /, **parameters: object) -> list[Row]:
        """Run the SQL, and return its rows as dicts."""
        result = self._connection.execute(sql, parameters or None)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def value(self, sql: str, /, **parameters: object) -> Any:
        """Run the SQL, and return the first column of its first row."""
        return self.run(sql, **parameters)[0][0]

    def columns(self, table: str) -> list[Column]:
        if table not in self._columns:
            described = self.run(f"DESCRIBE {table}")
            self._columns[table] = [Column(row[0], row[1], row[4]) for row in described]
        return self._columns[table]

    def insert(self, table: str, rows: Sequence[object]) -> None:
        """Insert structs or dicts. They go as one JSON value, which is far faster than by row."""
        if rows:
            columns = self.columns(table)
            self.run(
                f"""INSERT INTO {table} SELECT {", ".join(map(Column.or_default, columns))}
                FROM (SELECT given.* FROM (SELECT unnest(from_json($rows, $shape)) AS given))""",
                rows=msgspec.json.encode(rows).decode(),
                shape=msgspec.json.encode([{c.name: c.type for c in columns}]).decode(),
            )

    def next_revision(self) -> int:
        self.revision += 1
        return self.revision

    def revise(self, sql: str, /, **parameters: object) -> int:
        """Run a statement that numbers its rows upwards from `$revision`, and return the count."""
        changed: int = self.value(sql, revision=self.revision, **parameters)
        self.revision += changed
        return changed

    @contextmanager
    def transaction(self) -> Generator["Database"]:
        """Run the block in a transaction, which also saves the store's new revision."""
        before = self.revision
        self.run("BEGIN")
        try:
            yield self
            if self.revision != before:
                self.run("UPDATE internal.store SET revision = $revision", revision=self.revision)
            self.run("COMMIT")
        except BaseException:
            self.revision = before
            try:
                self.run("ROLLBACK")
            except Exception as error:
                # After a fatal error there is nothing to roll back, and the first error matters.
                log.failure("cannot roll back the transaction", error)
            raise


def close_database(database: Database) -> None:
    """Close the connection, without importing the package that `Database.connection` needs."""
    database._connection.close()  # pyright: ignore[reportPrivateUsage]


def store_id_of(database: Database) -> str:
    return database.value("SELECT store_id::VARCHAR FROM internal.store")
