"""Removing the sessions that have been idle since before some moment."""

from datetime import datetime

import msgspec

from ...core.config import load_config
from ...core.errors import BeaconError
from ...core.times import iso, now
from ...store import Database, reading
from ...store.erasing import Bar, erase
from ...store.layout import store_path
from ..turns import exclusive_writer

_IDLE = """
    WITH RECURSIVE activity AS MATERIALIZED (
        SELECT harness, session_id, max(timestamp) AS last FROM events GROUP BY ALL
    ), kin AS (
        SELECT harness, session_id, parent_session_id AS parent
        FROM internal.sessions WHERE relation = 'subagent'
    ), ties AS MATERIALIZED (
        FROM kin UNION ALL SELECT harness, parent, session_id FROM kin
    -- A session and its subagents stay for as long as any of them does.
    ), staying(harness, session_id) AS (
        SELECT harness, session_id FROM activity WHERE last >= $before AND session_id <> ''
        UNION
        SELECT harness, ties.parent FROM staying JOIN ties USING (harness, session_id)
    )
    SELECT harness, session_id FROM activity ANTI JOIN staying USING (harness, session_id)
"""


class Pruning(msgspec.Struct):
    before: datetime
    dry_run: bool
    sessions: int
    events: int
    alerts: int
    warnings: list[str] = []


def prune(before: datetime, *, dry_run: bool = False) -> Pruning:
    if before > now():
        raise BeaconError(
            f"{iso(before)} is in the future. Give an age, such as 90d, or a past date."
        )
    with reading() as database:
        _, done = _plan(database, before, dry_run)
    if dry_run or not done.events:
        return done
    with exclusive_writer(load_config()) as writer:
        with writer.transaction() as database:
            bars, done = _plan(database, before, dry_run)
            database.insert("internal.barred", bars)
            erase(database, bars)
        try:
            writer.rewrite()
        except BeaconError as error:
            done.warnings.append(f"{store_path()} is no smaller, but will reuse the room: {error}")
    return done


def _plan(database: Database, before: datetime, dry_run: bool) -> tuple[list[Bar], Pruning]:
    moment = before.replace(tzinfo=None)
    idle = database.run(_IDLE, before=moment)
    events, alerts = (
        database.value(
            f"""SELECT count(*) FROM {table} SEMI JOIN ({_IDLE}) USING (harness, session_id)
            WHERE timestamp <= $before""",
            before=moment,
        )
        for table in ("events", "internal.alerts")
    )
    sessions = sum(bool(session_id) for _, session_id in idle)
    bars = [Bar(harness, session_id, until=moment) for harness, session_id in idle]
    return bars, Pruning(before, dry_run, sessions, events, alerts)
