"""The DuckDB file that archives every event. It outlives the transcripts that it was read from.

Beacon's processes lock the file and keep it open only briefly. A batch is merged whole or not at
all, and merging it again changes nothing. Every insert or real change takes the next revision.
DuckDB is imported only when the file is opened.

Read with `reading`, and write with `writer.Writer`. `merge` lists the steps of a commit, and
`tombstones` keeps out forgotten sessions. `sql/` has the schema, `migrations/` the upgrades, and
`queries/` the queries behind the commands and the dashboard.
"""

from typing import TYPE_CHECKING

from ..core.errors import BeaconError
from .database import Database
from .locks import reading

if TYPE_CHECKING:
    from polars import DataFrame

__all__ = ["BeaconError", "Database", "frame", "reading"]


def frame(sql: str, /, **parameters: object) -> "DataFrame":
    """Run one read-only statement, and return its rows. Keywords fill in `$name` in the SQL."""
    from .frames import query_frame

    return query_frame(sql, parameters)
