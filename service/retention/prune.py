"""Removing the sessions that have been idle since before some moment."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import store_path
from ...core.model.event import SessionKey
from ...core.model.times import as_utc, iso, now, to_store_time
from ...runtimes.registry import RUNTIMES
from ...store import Database, reading
from ...store.delete import Tombstone, add_tombstones, delete_sessions
from ...store.idle_sessions import idle_sessions
from ...store.rule_progress import unseen_by_rules
from ...sync.catalog import Catalog
from ...sync.drain import drain
from ...sync.listing import updated_at
from ..locks import exclusive_writer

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
            add_tombstones(database, bars)
            delete_sessions(database, bars)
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
) -> tuple[list[Tombstone], Pruning]:
    moment = to_store_time(before)
    idle = idle_sessions(database, moment, in_use)
    bars = [
        Tombstone(
            harness, session_id, moment, until_position=position if harness in _UNDATED else None
        )
        for (harness, session_id), position in idle.last_positions.items()
    ]
    sessions = sum(bool(bar.session_id) for bar in bars)
    return bars, Pruning(before, dry_run, sessions, idle.events, idle.alerts)
