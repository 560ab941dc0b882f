"""Find the sessions that have been idle since a given time, which `beacon prune` removes."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from ..core.model.channels import POLL
from ..core.model.event import SessionKey
from .database import Database

_IDLE = f"""
    WITH RECURSIVE activity AS MATERIALIZED (
        SELECT
            harness, session_id, max(timestamp) AS last,
            max(position) FILTER (road = {POLL.rank}) AS last_position
        FROM events GROUP BY ALL
    ), kin AS (
        SELECT harness, session_id, parent_session_id AS parent
        FROM internal.sessions WHERE relation = 'subagent'
    ), ties AS MATERIALIZED (
        FROM kin UNION ALL SELECT harness, parent, session_id FROM kin
    -- A session and its subagents stay for as long as any of them does.
    ), staying(harness, session_id) AS (
        SELECT harness, session_id FROM activity WHERE last >= $before AND session_id <> ''
        UNION
        SELECT unnest($harnesses::VARCHAR[]), unnest($ids::VARCHAR[])
        UNION
        SELECT harness, ties.parent FROM staying JOIN ties USING (harness, session_id)
    )
    SELECT harness, session_id, last_position
    FROM activity ANTI JOIN staying USING (harness, session_id)
"""


class Idle(NamedTuple):
    """The idle sessions, and how many events and alerts pruning them would delete."""

    last_positions: dict[SessionKey, int | None]
    """Each idle session, with the position of the last event that was polled from it."""
    events: int
    alerts: int


def idle_sessions(database: Database, before: datetime, in_use: Collection[SessionKey]) -> Idle:
    """Find the sessions that have no event since `before`, apart from those that are `in_use`."""
    given = {
        "before": before,
        "harnesses": [key[0] for key in in_use],
        "ids": [key[1] for key in in_use],
    }
    events, alerts = (
        database.value(
            f"""SELECT count(*) FROM {table} SEMI JOIN ({_IDLE}) USING (harness, session_id)
            WHERE timestamp <= $before""",
            **given,
        )
        for table in ("events", "alerts")
    )
    rows = database.run(_IDLE, **given)
    return Idle({(harness, id_): position for harness, id_, position in rows}, events, alerts)
