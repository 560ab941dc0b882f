"""Writes a fleet's views to one DuckDB file, as tables that need nothing else to be read."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import duckdb

from ...core.errors import BeaconError, reason
from ...store.database import Database, attachable
from ...store.database_copies import WRITABLE, register, replacing_user_file
from ...store.memory import raise_if_out_of_memory
from .views import query_fleet

# Each view reads only from those before it.
_VIEWS = ("events", "facts", "alerts", "usage", "chain_sessions", "chains")
_TABLES = ("sessions", "handoffs", "lineage")


def write_snapshot(location: str, path: Path) -> None:
    """Write the file, and replace any old one only when the new one is whole."""

    def write(opened: Callable[[], AbstractContextManager[Database]]) -> None:
        with replacing_user_file(path) as scratch, opened() as database:
            try:
                _copy_tables(database, scratch)
            except duckdb.Error as error:
                raise_if_out_of_memory(error, "write the snapshot")
                raise BeaconError(
                    f"cannot copy {location} to {path}: {reason(error)}. Check the disk's free "
                    "space, and move any damaged file away."
                ) from None

    query_fleet(location, write)
    register(path)


def _copy_tables(database: Database, target: Path) -> None:
    database.run(
        f"""SET preserve_insertion_order = false;
        ATTACH {attachable(target, "Choose another file")} AS snapshot ({WRITABLE})"""
    )
    for name in (*_TABLES, *_VIEWS):
        database.run(f"CREATE TABLE snapshot.{name} AS FROM {name}")
        if name in _VIEWS:
            # The later views then read the copy, and do not go through all the files again.
            database.run(f"CREATE OR REPLACE VIEW {name} AS FROM snapshot.{name}")
    database.run("CHECKPOINT snapshot; DETACH snapshot")
