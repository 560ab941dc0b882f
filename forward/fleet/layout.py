"""Defines the paths and the columns of a fleet's files.

A path is `v1/TABLE/machine=STORE_ID/day=DAY_OF_WRITING/NAME.parquet`.
"""

import glob
import os
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from ...core.errors import BeaconError
from ...core.fs.files import private_folder
from ...core.fs.layout import state_folder
from ...store.database import Database, quoted

VERSION = "v1"
KEYS = {
    "events": "event_id",
    "sessions": "harness, session_id",
    "links": "source_harness, source_session_id, target_harness, target_session_id",
    "alerts": "alert_id",
    "costs": "event_id",
}
NEWEST_FIRST = "written_at DESC, revision DESC, store_id DESC"
DATA_FILE = re.compile(
    rf"{VERSION}/(?P<table>{'|'.join(KEYS)})/machine=[\w-]+/day=(?P<day>[\d-]+)"
    r"/[^./_][^/]*\.parquet"
)
WITHDRAWABLE = ("sessions", "links")
"""In these tables, a row with `is_withdrawn` says that its key no longer exists."""
NOT_FORWARDED = ("digest", "reader_version", "origin")

_COST_COLUMNS = {"event_id": "VARCHAR", "cost_usd": "DOUBLE", "cost_source": "VARCHAR"}
_ON_EVERY_ROW = {
    "host": "VARCHAR",
    "store_id": "VARCHAR",
    "revision": "BIGINT",
    "written_at": "TIMESTAMP",
}


class Denied(BeaconError):
    """The location does not let this machine do what it asked."""


def machine_folder(table: str, store_id: str) -> str:
    return f"{VERSION}/{table}/machine={store_id}"


def new_name(moment: datetime) -> str:
    """Return a unique file name that sorts by time."""
    return f"{moment:%Y%m%dT%H%M%S%f}-{os.urandom(6).hex()}.parquet"


def workspace() -> Database:
    """Open an empty store in memory, with an empty `fleet.TABLE` shaped like each table's files."""
    from ...store.connection import empty_store  # A sync that pulls nothing needs no DuckDB.

    private_folder(state_folder())  # DuckDB spills there.
    database = empty_store()
    database.run("CREATE SCHEMA fleet")
    for table in KEYS:
        listed = ", ".join(f'"{name}" {kind}' for name, kind in columns_of(database, table).items())
        database.run(f"CREATE TABLE fleet.{table} ({listed})")
    return database


def columns_of(store: Database, table: str) -> dict[str, str]:
    """Return the name and the SQL type of each column in a table's files."""
    if table == "costs":
        return _COST_COLUMNS | _ON_EVERY_ROW
    columns = {
        column.name: re.sub("UUID|JSON", "VARCHAR", column.type)
        for column in store.columns("handoffs" if table == "links" else table)
        if column.name not in NOT_FORWARDED
    }
    return columns | _ON_EVERY_ROW | ({"is_withdrawn": "BOOLEAN"} if table in WITHDRAWABLE else {})


def scan(files: Iterable[Path]) -> str:
    """Return SQL that reads the files as one table. An older release's files have fewer columns."""
    # DuckDB takes every path for a pattern.
    listed = ", ".join(quoted(glob.escape(str(file))) for file in files)
    return f"read_parquet([{listed}], hive_partitioning = false, union_by_name = true)"


def newest(table: str, rows: str) -> str:
    """Return SQL that keeps only the newest row of each key."""
    return f"""FROM {rows}
        QUALIFY row_number() OVER (PARTITION BY {KEYS[table]} ORDER BY {NEWEST_FIRST}) = 1"""
