"""Give a long-running process a small table from which `usage` gets the same totals as the view.

The view `usage` prices every model call each time that it is read. The table has the cached sums of
each quarter of an hour instead. A day begins on a quarter of an hour in every time zone.
"""

from datetime import datetime

from ...core.model.event import TOKEN_COLUMNS
from ...core.model.times import to_store_time
from ..database import Database
from . import cache

_TABLE = "temp.summed_calls"
_COLUMNS = {
    **dict.fromkeys(("harness", "session_id", "model", "project", "cost_source"), "TEXT"),
    **dict.fromkeys(TOKEN_COLUMNS, "BIGINT"),
    "timestamp": "TIMESTAMP",
    "cost_usd": "DOUBLE",
}


def summed_calls(database: Database, since: datetime | None, until: datetime | None) -> str:
    """Fill a temporary table with the period's usage, and return its name.

    It can be grouped by day, week, month, runtime, model and project.
    """
    start, end = to_store_time(since), to_store_time(until or datetime.max)
    sums = [
        row
        for row in cache.usage_by_quarter_hour(database)
        if row["last_at"] >= start and row["timestamp"] <= end
    ]
    # If the period begins or ends among the calls of a sum, that quarter is read call by call.
    divided = {row["quarter"] for row in sums if row["timestamp"] < start or row["last_at"] > end}
    columns = ", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())
    database.run(f"CREATE OR REPLACE TEMP TABLE {_TABLE} ({columns})")
    database.insert(_TABLE, [row for row in sums if row["quarter"] not in divided])
    # A session can move to another project without a new revision, which the cache would miss.
    database.run(
        f"""UPDATE {_TABLE} AS c SET project = s.project FROM internal.sessions AS s
        WHERE s.harness = c.harness AND s.session_id = c.session_id
            AND s.project IS NOT NULL AND s.project IS DISTINCT FROM c.project"""
    )
    for quarter in divided:
        database.run(
            f"""INSERT INTO {_TABLE} SELECT {", ".join(_COLUMNS)} FROM usage
            WHERE timestamp >= $quarter AND timestamp < $quarter + INTERVAL 15 MINUTE""",
            quarter=quarter,
        )
    return _TABLE
