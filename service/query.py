"""Runs a user's SQL on the store, on a fleet's Parquet files, or on a fleet's Trino."""

from collections.abc import Callable

from ..forward.fleet import queries
from ..store.database import Database
from ..store.queries import user_sql
from ..store.queries.user_sql import QueryResult


def run_query(
    sql: str, *, location: str | None = None, trino_url: str | None = None
) -> QueryResult:
    """Query Trino, the fleet's files at `location`, or else this machine's store."""
    if trino_url is not None:
        from ..forward.fleet import trino

        return trino.query(trino_url, sql)
    return user_sql.query(sql) if location is None else queries.query(location, sql)


def export_query(
    sql: str, write: Callable[[Database], None], *, location: str | None = None
) -> None:
    """Check the SQL, and call `write` with the fleet's files at `location`, or else the store.

    `write` is called again if a compaction removed one of the fleet's files while it ran.
    """
    if location is None:
        with user_sql.open_for_query(sql) as database:
            write(database)
    else:
        queries.run_select(location, sql, write)
