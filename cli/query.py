"""The `beacon query` command."""

import shutil
import signal
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import click

from ..core.errors import BeaconError
from ..core.fs.atomic import scratch_suffix
from ..core.fs.files import private_folder
from ..core.fs.layout import state_folder
from ..core.fs.textfile import read_stdin
from ..service.query import export_query, run_query
from ..store.database import Database
from ..store.database_copies import replacing_user_file
from ..store.queries import user_sql
from ..store.queries.schema_docs import public_schema
from .options import as_utf8
from .output import say, say_table
from .query_export import export
from .query_formats import FORMATS, format_result

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("sql", required=False)
@click.option(
    "--format",
    "format_name",
    type=click.Choice([*FORMATS, "parquet"], case_sensitive=False),
    help="Write the rows in this format. The default is the extension of the --output file, or "
    "else table.",
)
@click.option("--output", type=_FILE, help="Write the result to this file.")
@click.option("--schema", is_flag=True, help="Describe every public table and column.")
@click.option(
    "--snapshot",
    type=_FILE,
    help="Write a copy of the store, or with --from of a fleet, to this DuckDB file.",
)
@click.option(
    "--trino", metavar="URL", help="Query a fleet's Trino at this URL instead of the store."
)
@click.option(
    "--from",
    "location",
    metavar="LOCATION",
    help="Query a fleet's Parquet files, in this folder or S3 URL, instead of the store.",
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
    """Run one read-only SQL query on the store.

    Give - as SQL to read the query from standard input.
    """
    if [sql is not None, schema, snapshot is not None].count(True) != 1:
        raise click.UsageError("Give one of: SQL, --schema, --snapshot FILE.")
    if location is not None and (schema or trino is not None):
        raise click.UsageError("--from takes SQL or --snapshot, and does not go with --trino.")
    extension = output.suffix.removeprefix(".").lower() if output else ""
    format_name = format_name or (extension if extension in (*FORMATS, "parquet") else "table")
    if trino is not None:
        if sql is None or format_name == "parquet":
            raise click.UsageError(f"--trino takes SQL, and answers as: {', '.join(FORMATS)}.")
        _write(run_query(_read_sql(sql), trino_url=trino), format_name, output)
    elif snapshot and location is not None:
        from ..forward.fleet.snapshot import write_snapshot

        write_snapshot(location, snapshot)
    elif snapshot:
        user_sql.snapshot(snapshot)
    elif sql is None:
        _show_schema(format_name, output)
    else:
        _run(_read_sql(sql), format_name, output, location)


def _read_sql(given: str) -> str:
    return read_stdin() if given == "-" else as_utf8(given)


def _run(sql: str, format_name: str, output: Path | None, location: str | None) -> None:
    # Python's own Ctrl-C handler would wait for DuckDB, which may not return until the query ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if format_name == "table":
        _write(run_query(sql, location=location), format_name, output)
    elif format_name == "parquet":
        _export_parquet(sql, output, location)
    elif output:
        with replacing_user_file(output) as scratch, scratch.open("wb") as file:
            _export_text(sql, format_name, file, location)
    else:
        _export_text(sql, format_name, sys.stdout.buffer, location)


def _export_text(sql: str, format_name: str, file: BinaryIO, location: str | None) -> None:
    has_begun = False

    def write(database: Database) -> None:
        nonlocal has_begun
        if has_begun:
            raise BeaconError(
                f"a compaction changed {location} during the export, so the rows are incomplete. "
                "Run it again."
            )
        for piece in export(database, sql, format_name):
            has_begun = True
            file.write(piece)

    export_query(sql, write, location=location)


def _export_parquet(sql: str, output: Path | None, location: str | None) -> None:
    if output:
        export_query(sql, partial(user_sql.write_parquet, sql=sql, path=output), location=location)
    elif sys.stdout.isatty():
        raise BeaconError("Parquet is not text. Name a file for it with --output FILE.")
    else:
        # DuckDB writes only to a path, and only a whole Parquet file is of any use to a reader.
        private_folder(state_folder())
        with TemporaryDirectory(dir=state_folder(), suffix=scratch_suffix()) as folder:
            _export_parquet(sql, whole := Path(folder, "rows.parquet"), location)
            with whole.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)


def _write(result: user_sql.QueryResult, format_name: str, output: Path | None) -> None:
    pieces = format_result(result, format_name)
    if output:
        with replacing_user_file(output) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(pieces)
    else:
        sys.stdout.writelines(pieces)


def _show_schema(format_name: str, output: Path | None) -> None:
    """Print the public tables and their columns, or write them to `output`."""
    if format_name not in FORMATS:
        raise BeaconError(f"--schema is text. Choose one of: {', '.join(FORMATS)}.")
    columns = public_schema()
    if output or format_name != "table":
        rows = [tuple(row.values()) for row in columns]
        _write(user_sql.QueryResult(list(columns[0]), rows), format_name, output)
        return
    for table, description in {row["table"]: row["table_description"] for row in columns}.items():
        say(f"{table}: {description}")
        table_columns = [row for row in columns if row["table"] == table and table != "facts"]
        if table_columns:
            say_table(
                ("", "", ""), ((r["column"], r["type"], r["description"]) for r in table_columns)
            )
        say()
