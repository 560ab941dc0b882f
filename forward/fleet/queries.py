"""Runs a user's own SQL over a fleet's files."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import duckdb

from ...core.errors import BeaconError
from ...store.database import Database
from ...store.memory import raise_if_out_of_memory
from ...store.queries.user_sql import QueryResult, fetch, is_one_query
from .views import Answer, query_fleet


def query(location: str, sql: str) -> QueryResult:
    return run_select(location, sql, lambda database: fetch(database, sql))


def run_select(location: str, sql: str, run: Callable[[Database], Answer]) -> Answer:
    """Check that `sql` is one SELECT, and call `run` with the fleet's database."""

    def question(opened: Callable[[], AbstractContextManager[Database]]) -> Answer:
        with opened() as database:
            try:
                if not is_one_query(database, sql):
                    raise BeaconError("--from runs one SELECT statement, and changes nothing.")
                database.run("SET TimeZone = 'UTC'")
                return run(database)
            except (duckdb.Error, OverflowError, ValueError) as error:
                raise_if_out_of_memory(error, "run the query")
                raise BeaconError(
                    f"the query failed. {str(error).strip()[:1000]}\n"
                    "The columns are those of `beacon query --schema`, and host."
                ) from None

    return query_fleet(location, question)
