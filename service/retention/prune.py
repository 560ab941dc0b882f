"""Removing the sessions that have been idle since before some moment."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import store_path
from ...core.model.channels import POLL
from ...core.model.event import SessionKey
from ...core.model.times import as_utc, iso, lower_bound, now
from ...runtimes.registry import RUNTIMES
from ...store import Database, reading
from ...store.delete import Bar, erase
from ...sync.catalog import Catalog
from ...sync.drain import drain
from ...sync.listing import updated_at
from ..locks import exclusive_writer
from .alert_suppression import unseen_by_rules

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
_UNDATED = {runtime.harness for runtime in RUNTIMES if not runtime.has_times}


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
    in_use = _in_use_since(before)
    with reading() as database:
        _, done = _plan(database, before, in_use, dry_run)
    if dry_run or not done.events:
        return done
    config = load_config()
    with exclusive_writer(config) as writer:
        drain(writer, config.capture)
        with writer.transaction() as database, unseen_by_rules(database):
            bars, done = _plan(database, before, in_use, dry_run)
            database.insert("internal.barred", bars)
            erase(database, bars)
        try:
            writer.rewrite()
        except BeaconError as error:
            done.warnings.append(f"{store_path()} is no smaller, but will reuse the room: {error}")
    return done


def _in_use_since(moment: datetime) -> list[SessionKey]:
    """By the agents' own files: the store lacks what came after the last sync, or has no time."""
    sources = Catalog().sources().items()
    return [key for key, files in sources if any(as_utc(updated_at(f)) >= moment for f in files)]


def _plan(
    database: Database, before: datetime, in_use: Collection[SessionKey], dry_run: bool
) -> tuple[list[Bar], Pruning]:
    moment = lower_bound(before)
    given = {
        "before": moment,
        "harnesses": [key[0] for key in in_use],
        "ids": [key[1] for key in in_use],
    }
    events, alerts = (
        database.value(
            f"""SELECT count(*) FROM {table} SEMI JOIN ({_IDLE}) USING (harness, session_id)
            WHERE timestamp <= $before""",
            **given,
        )
        for table in ("events", "internal.alerts")
    )
    bars = [
        Bar(harness, session_id, moment, until_position=position if harness in _UNDATED else None)
        for harness, session_id, position in database.run(_IDLE, **given)
    ]
    sessions = sum(bool(bar.session_id) for bar in bars)
    return bars, Pruning(before, dry_run, sessions, events, alerts)
