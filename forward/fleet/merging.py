"""Writes the newest rows of several Parquet files to one, a page of rows at a time.

DuckDB chooses the rows by their keys alone, since it has no room to sort long text. Each page then
goes through Polars to the file. The rows are in order within a page.
"""

# The annotations of Polars name NumPy, which is not installed.
# pyright: reportUnknownMemberType=false

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import polars as pl
from polars.io.plugins import register_io_source

from ...store.database import Database
from ...store.frames import read_frame
from ...store.paging import PAGE_BYTES, bytes_in
from .layout import KEYS, newest, scan


def merge_files(database: Database, table: str, files: Sequence[Path], merged: Path) -> None:
    """Write the file `merged`. Any failure is raised as a `duckdb.Error`."""
    # Each thread would hold 2,048 rows of text, and a page is read only once.
    database.run("SET threads = 1; SET enable_external_file_cache = false")
    database.run(f"CREATE OR REPLACE TEMP TABLE no_rows AS FROM {scan(files)} LIMIT 0")
    _choose_rows(database, table, files)
    pages = database.run(
        """SELECT page, min(file), max(file), min(number), max(number), count(*)
        FROM kept GROUP BY page ORDER BY page"""
    )
    order = ["harness", "session_id", "position"] if table == "events" else KEYS[table].split(", ")
    failures: list[duckdb.Error] = []

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        for page, first, last, low, high, _count in pages:
            sql = f"""FROM no_rows UNION ALL BY NAME
                SELECT s.* FROM {scan(files[first : last + 1])} AS s
                SEMI JOIN (FROM kept WHERE page = {page}) AS k
                    ON k.file = s.file_index + {first} AND k.number = s.file_row_number
                WHERE s.file_row_number BETWEEN {low} AND {high}"""
            try:
                yield read_frame(database, sql).sort(order)
            except duckdb.Error as error:
                failures.append(error)  # Polars would pass on only its text.
                return

    schema = read_frame(database, "FROM no_rows").schema
    # A row group waits in memory until it is full, so it is as short as the page of longest rows.
    group_rows = max(min((page[-1] for page in pages[:-1]), default=100_000), 16)
    try:
        with merged.open("wb") as file:
            rows = register_io_source(frames, schema=schema)
            rows.sink_parquet(file, compression="zstd", row_group_size=group_rows)
    except pl.exceptions.PolarsError as error:
        raise duckdb.Error(str(error)) from error
    if failures:
        raise failures[0]


def _choose_rows(database: Database, table: str, files: Sequence[Path]) -> None:
    """Fill the table `kept` with the file, the row's number and the page of each row to keep."""
    described = database.run("DESCRIBE no_rows")
    texts = [
        '"' + name.replace('"', '""') + '"' for name, kind, *_ in described if kind == "VARCHAR"
    ]
    measured = f"""(
        SELECT
            {KEYS[table]}, written_at, revision, store_id, file_index::BIGINT AS file,
            file_row_number AS number, {bytes_in(texts)} AS size
        FROM {scan(files)}
    )"""
    database.run(
        f"""CREATE OR REPLACE TEMP TABLE kept AS
        SELECT file, number, sum(size) OVER (ORDER BY file, number) // {PAGE_BYTES} AS page
        FROM ({newest(table, measured)})"""
    )
