"""Reads the rows of one of a fleet's files, which may be damaged or from another release."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from ...core.errors import BeaconError, reason
from ...store.connection import connect
from ...store.database import Database, Row
from ...store.other_store import each_row
from .layout import scan


class Unreadable(BeaconError):
    """A file is not whole, or is not one of Beacon's."""


def open_reader() -> Database:
    """Return a connection that reads long text in as little memory as the store's writer does."""
    return connect(threads="1", memory_limit="400MB")


def rows_in(reader: Database, path: Path) -> Iterator[Row]:
    """Yield the file's rows, without their NULLs."""
    try:
        yield from each_row(reader, f"FROM {scan([path])}")
    except (duckdb.Error, UnicodeError) as error:
        cause = reason(error).replace(f"'{path}'", "").replace(str(path), "")
        raise Unreadable(" ".join(cause.split()).rstrip(".")) from error
