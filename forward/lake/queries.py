"""A user's own SQL over a fleet's files."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import duckdb

from ...core.errors import BeaconError
from ...store.copies import written_aside
from ...store.database import Database
from ...store.queries import (
    Result,
    bare_statement,
    only_reads,
)
from .views import Answer, ask


def query(location: str, sql: str) -> Result:
    def fetch(database: Database) -> Result:
        result = database.connection.execute(sql)
        return Result([column[0] for column in result.description], result.fetchall())

    return _checked(location, sql, fetch)


def query_to_parquet(location: str, sql: str, path: Path) -> None:
    def write(database: Database) -> None:
        with written_aside(path) as aside:
            database.connection.sql(bare_statement(sql)).write_parquet(
                str(aside), compression="zstd"
            )

    _checked(location, sql, write)


def _checked(location: str, sql: str, run: Callable[[Database], Answer]) -> Answer:
    def question(opened: Callable[[], AbstractContextManager[Database]]) -> Answer:
        with opened() as database:
            try:
                statements = database.connection.extract_statements(sql)
                if len(statements) != 1 or not only_reads(statements[0]):
                    raise BeaconError("--from runs one SELECT statement, and changes nothing.")
                database.run("SET TimeZone = 'UTC'")
                return run(database)
            except (duckdb.Error, OverflowError, ValueError) as error:
                raise BeaconError(
                    f"the query failed. {str(error).strip()[:1000]}\n"
                    "The columns are those of `beacon query --schema`, and host."
                ) from None

    return ask(location, question)
