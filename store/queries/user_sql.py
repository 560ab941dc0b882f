"""Run a user's own SQL read-only, without holding up a sync."""

import re
from collections.abc import Generator, Iterable, Mapping
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from ...core import log
from ...core.errors import BeaconError, reason
from ..damage import is_damage, read_every_table
from ..database import Database
from ..database_copies import copy_rows, register, replacing_user_file
from ..locks import reading_as_client
from ..memory import raise_if_out_of_memory

_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
_QUERY_START = re.compile(r"\(|(?:pivot|select|from|with)", re.IGNORECASE)
# A row group is held in memory until it is full, and DuckDB's own has 122,880 rows.
_ROW_GROUP_ROWS = 16_384


class QueryResult(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def query(sql: str) -> QueryResult:
    with open_for_query(sql) as database:
        return fetch(database, sql)


def snapshot(path: Path) -> None:
    """Write a copy of the store, as one file that Beacon never changes."""
    with reading_as_client() as database, replacing_user_file(path) as scratch:
        copy_rows(database, scratch)
    register(path)


def is_one_query(database: Database, sql: str) -> bool:
    """Return whether the SQL is a single statement that only reads."""
    statements = database.connection.extract_statements(sql)
    return len(statements) == 1 and _only_reads(statements[0])


def fetch(database: Database, sql: str) -> QueryResult:
    result = database.connection.execute(sql)
    return QueryResult([column[0] for column in result.description], result.fetchall())


def relation_of(
    database: Database, sql: str, parameters: Mapping[str, object] | None = None
) -> duckdb.DuckDBPyRelation:
    """Return the query as a relation, whose rows can be fetched a few at a time."""
    return database.connection.sql(_bare_statement(sql), params=parameters or None)


def write_parquet(database: Database, sql: str, path: Path) -> None:
    with replacing_user_file(path) as scratch:
        relation_of(database, sql).write_parquet(
            str(scratch), compression="zstd", row_group_size=_ROW_GROUP_ROWS
        )


def unique_names(columns: Iterable[str]) -> list[str]:
    """Return the names, with the suffix `_1` on each that is repeated."""
    names: list[str] = []
    for column in columns:
        while column in names:
            column += "_1"
        names.append(column)
    return names


@contextmanager
def open_for_query(sql: str, caller: str = "`beacon query`") -> Generator[Database]:
    """Open the store if the SQL is a single query, and explain any error in the block."""
    with reading_as_client() as database:
        try:
            if not is_one_query(database, sql):
                raise BeaconError(
                    f"{caller} runs one SELECT statement, and changes nothing. "
                    "For anything else, work on a copy: beacon query --snapshot FILE"
                )
            database.run("SET TimeZone = 'UTC'")
            with log.timed("the query"):
                yield database
        except (OverflowError, ValueError) as error:
            raise BeaconError(
                f"the result holds a value that cannot be shown: {reason(error)}. "
                "Cast its column to text with ::VARCHAR."
            ) from None
        except duckdb.Error as error:
            raise_if_out_of_memory(error, "run the query")
            if is_damage(error):
                # The query may have read another file. This raises only if the store is at fault.
                read_every_table(database)
            raise BeaconError(
                f"the query failed. {str(error).strip()[:1000]}\n"
                "`beacon query --schema` lists the tables and their columns."
            ) from None


def _bare_statement(sql: str) -> str:
    """Return the first statement, without leading comments or anything from its semicolon on."""
    text = sql.encode()
    starts = [at for at, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    starts = list(dropwhile(lambda at: text[at] == ord(";"), starts))
    return text[starts[0] : next((at for at in starts if text[at] == ord(";")), None)].decode()


def _only_reads(statement: duckdb.Statement) -> bool:
    if statement.type == duckdb.StatementType.MULTI:
        # A PIVOT first makes a temporary type of its values, and so counts as several statements.
        return bool(_QUERY_START.match(_bare_statement(statement.query)))
    # EXPLAIN ANALYZE runs what it explains, but the store is attached read-only as well.
    return statement.type in _READS
