"""A user's own SQL: read-only, fetched whole before anything is printed."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from ..core.errors import BeaconError, reason
from .copies import copy_rows, register, written_aside
from .database import Database, Row
from .gate import reading
from .layout import sql_file

_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
_QUERY_START = re.compile(r"\(|(?:pivot|select|from|with)", re.IGNORECASE)
_PUBLIC_NAME = re.compile(
    r"CREATE (?:OR REPLACE )?(?:TABLE|VIEW|MACRO) (\w+(?:\(id\))?) .*?-- (.+)"
)
_PUBLIC_COLUMN = re.compile(r" +(?:.* AS )?(\w+)\b.*? -- (.+)")


class Result(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def query(sql: str) -> Result:
    with _asking(sql) as database:
        result = database.connection.execute(sql)
        return Result([column[0] for column in result.description], result.fetchall())


def query_to_parquet(sql: str, path: Path) -> None:
    with _asking(sql) as database, written_aside(path) as aside:
        database.connection.sql(bare_statement(sql)).write_parquet(str(aside), compression="zstd")


def snapshot(path: Path) -> None:
    """A copy of the store, which can be held open for as long as anyone likes."""
    with reading() as database, written_aside(path) as aside:
        copy_rows(database, aside)
    register(path)


def public_schema() -> list[Row]:
    """Every public column, with the words that stand beside it in the SQL files."""
    about: dict[str, str] = {}
    words: dict[tuple[str, str], str] = {}
    name = ""
    for line in (sql_file("schema.sql") + sql_file("views.sql")).splitlines():
        if line.startswith("CREATE"):
            found = _PUBLIC_NAME.match(line)
            name, description = found.groups() if found else ("", "")
            about[name] = description
        elif name and (found := _PUBLIC_COLUMN.match(line)):
            words[name, found[1]] = found[2]
    with reading() as database:
        return [
            {
                "table": table,
                "table_description": description,
                "column": column.name,
                "type": column.type,
                "description": words.get((table, column.name)) or words["events", column.name],
            }
            for table, description in about.items()
            if table
            for column in database.columns(f"FROM {table.replace('(id)', '(NULL::VARCHAR)')}")
        ]


@contextmanager
def _asking(sql: str) -> Generator[Database]:
    with reading() as database:
        try:
            statements = database.connection.extract_statements(sql)
            if len(statements) != 1 or not only_reads(statements[0]):
                raise BeaconError(
                    "`beacon query` runs one SELECT statement, and changes nothing. "
                    "For anything else, work on a copy: beacon query --snapshot FILE"
                )
            database.run("SET TimeZone = 'UTC'")
            yield database
        except (OverflowError, ValueError) as error:
            raise BeaconError(
                f"the result holds a value that cannot be shown: {reason(error)}. "
                "Cast its column to text with ::VARCHAR."
            ) from None
        except duckdb.Error as error:
            raise BeaconError(
                f"the query failed. {str(error).strip()[:1000]}\n"
                "`beacon query --schema` lists the tables and their columns."
            ) from None


def bare_statement(sql: str) -> str:
    """One statement, without the comments before it and whatever follows its semicolon."""
    text = sql.encode()
    starts = [at for at, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    starts = list(dropwhile(lambda at: text[at] == ord(";"), starts))
    return text[starts[0] : next((at for at in starts if text[at] == ord(";")), None)].decode()


def only_reads(statement: duckdb.Statement) -> bool:
    if statement.type == duckdb.StatementType.MULTI:
        # A PIVOT first makes a temporary type of its values, and so counts as several statements.
        return bool(_QUERY_START.match(bare_statement(statement.query)))
    # EXPLAIN ANALYZE runs what it explains, but the store is attached read-only as well.
    return statement.type in _READS
