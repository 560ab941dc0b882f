"""`beacon query`."""

import signal
import sys
from pathlib import Path

import click

from ..core.errors import BeaconError
from ..core.fs.textfile import read_stdin
from ..service.query import query_to_parquet, run_query
from ..store.file_copies import replacing_user_file
from ..store.queries import user_sql
from ..store.queries.schema_docs import public_schema
from .options import as_utf8
from .output import say, say_table
from .query_formats import FORMATS, formatted

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("sql", required=False)
@click.option(
    "--format",
    "format_name",
    type=click.Choice([*FORMATS, "parquet"], case_sensitive=False),
    help="The default is what --output ends in, or else a table.",
)
@click.option("--output", type=_FILE, help="Write to this file.")
@click.option("--schema", is_flag=True, help="Describe every public table and column.")
@click.option("--snapshot", type=_FILE, help="Write a copy of the store for a notebook or shell.")
@click.option("--trino", metavar="URL", help="Ask a fleet's Trino instead of the store.")
@click.option(
    "--from", "location", metavar="LOCATION", help="Ask a fleet's files, in a folder or on S3."
)
def query(
    sql: str | None,
    format_name: str | None,
    output: Path | None,
    schema: bool,
    snapshot: Path | None,
    trino: str | None,
    location: str | None,
) -> None:
    """Run one SQL query over the store, read-only. With SQL as -, read it from standard input."""
    if [sql is not None, schema, snapshot is not None].count(True) != 1:
        raise click.UsageError("Give one of: SQL, --schema, --snapshot FILE.")
    if location is not None and (sql is None or trino is not None):
        raise click.UsageError("--from takes SQL, and does not go with --trino.")
    ending = output.suffix.removeprefix(".").lower() if output else ""
    format_name = format_name or (ending if ending in (*FORMATS, "parquet") else "table")
    if trino is not None:
        if sql is None or format_name == "parquet":
            raise click.UsageError(f"--trino takes SQL, and answers as: {', '.join(FORMATS)}.")
        _write(run_query(_statement(sql), trino_url=trino), format_name, output)
    elif snapshot:
        user_sql.snapshot(snapshot)
    elif sql is None:
        _describe(format_name, output)
    else:
        _answer(_statement(sql), format_name, output, location)


def _statement(given: str) -> str:
    return read_stdin() if given == "-" else as_utf8(given)


def _answer(sql: str, format_name: str, output: Path | None, location: str | None) -> None:
    # Python's own handler waits for DuckDB, which may not look up before the query has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if format_name == "parquet":
        if not output:
            raise BeaconError("Parquet is not text. Name a file for it with --output FILE.")
        query_to_parquet(sql, output, location=location)
    else:
        _write(run_query(sql, location=location), format_name, output)


def _write(result: user_sql.QueryResult, format_name: str, output: Path | None) -> None:
    pieces = formatted(result, format_name)
    if output:
        with replacing_user_file(output) as aside, aside.open("w", encoding="utf-8") as file:
            file.writelines(pieces)
    else:
        sys.stdout.writelines(pieces)


def _describe(format_name: str, output: Path | None) -> None:
    if format_name not in FORMATS:
        raise BeaconError(f"--schema is text. Choose one of: {', '.join(FORMATS)}.")
    columns = public_schema()
    if output or format_name != "table":
        rows = [tuple(row.values()) for row in columns]
        _write(user_sql.QueryResult(list(columns[0]), rows), format_name, output)
        return
    for table, about in {row["table"]: row["table_description"] for row in columns}.items():
        say(f"{table}: {about}")
        own = [row for row in columns if row["table"] == table and table != "facts"]
        if own:
            say_table(("", "", ""), ((r["column"], r["type"], r["description"]) for r in own))
        say()
