"""Removes the sessions that have been idle since before a given time."""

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
from ...store.old_copies import old_copies, remove_free_copies
from ...store.round_lock import exclusive_writer
from ...store.rule_progress import hidden_from_rules
from ...sync.catalog import Catalog
from ...sync.drain_spool import drain
from ...sync.listing import updated_at

_RUNTIMES_WITHOUT_TIMES = {runtime.harness for runtime in RUNTIMES if not runtime.has_times}


class PruneResult(msgspec.Struct):
    before: datetime
    dry_run: bool
    sessions: int
    events: int
    alerts: int
    warnings: list[str] = []


def prune(before: datetime, *, dry_run: bool = False) -> PruneResult:
    """Remove the sessions that were last active before `before`, and shrink the store."""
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
        with writer.transaction() as database, hidden_from_rules(database):
            tombstones, done = _plan(database, before, in_use, dry_run)
            add_tombstones(database, tombstones)
            delete_sessions(database, tombstones)
        try:
            writer.rewrite()
        except BeaconError as error:
            done.warnings.append(f"{store_path()} is no smaller, but will reuse the room: {error}")
        writer.release()
        remove_free_copies()
        done.warnings += [
            f"the old copy {old.path} still has the pruned sessions. It is {old.describe()}"
            for old in old_copies()
        ]
    return done


def _in_use_since(moment: datetime) -> list[SessionKey]:
    """Return the sessions whose own files have changed since that time.

    The store cannot say: it lacks whatever came after the last sync, and some runtimes record no
    times.
    """
    sources = Catalog().sources().items()
    return [key for key, files in sources if any(as_utc(updated_at(f)) >= moment for f in files)]


def _plan(
    database: Database, before: datetime, in_use: Collection[SessionKey], dry_run: bool
) -> tuple[list[Tombstone], PruneResult]:
    """Return a tombstone for each idle session, and counts of what would be removed."""
    moment = to_store_time(before)
    idle = idle_sessions(database, moment, in_use)
    tombstones = [
        Tombstone(
            harness,
            session_id,
            moment,
            until_position=position if harness in _RUNTIMES_WITHOUT_TIMES else None,
        )
        for (harness, session_id), position in idle.last_positions.items()
    ]
    sessions = sum(bool(tombstone.session_id) for tombstone in tombstones)
    return tombstones, PruneResult(before, dry_run, sessions, idle.events, idle.alerts)
