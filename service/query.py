"""Runs a user's SQL on the store, on a fleet's Parquet files, or on a fleet's Trino."""

from pathlib import Path

from ..forward.fleet import queries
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


def query_to_parquet(sql: str, output: Path, *, location: str | None = None) -> None:
    """Query the fleet's files at `location`, or else the store, and write the rows to `output`."""
    if location is None:
        user_sql.query_to_parquet(sql, output)
    else:
        queries.query_to_parquet(location, sql, output)
