"""Reports what is captured, when each runtime was last synced, and what is waiting."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from ..core.config.settings import load_config
from ..core.fs import spool
from ..core.fs.layout import pending_path, store_path
from ..core.fs.locks import Busy
from ..runtimes.base.spec import Runtime
from ..runtimes.registry import RUNTIMES, reader_of
from ..store import reading
from ..store.database import Row, store_id_of
from ..store.old_copies import OldCopy, old_copies
from ..store.queries.usage import totals_by_harness
from ..sync.cursors import last_synced
from ..sync.status import find_history
from ..sync.targets import Target
from .alert_queues import count_waiting
from .checks.syncs import sync_failures
from .pull_progress import PullStatus, pull_statuses


@runtime_checkable
class _KnowsRetention(Protocol):
    """A reader that can tell from the runtime's settings how long it keeps transcripts."""

    def keeps_days(self, root: Path, default: float) -> float | None: ...


class RuntimeStatus(msgspec.Struct, kw_only=True):
    harness: str
    root: str | None = None
    present: bool = False
    last_synced_at: datetime | None = None
    waiting_sessions: int = 0
    """The number of sessions that are new or have changed since the last sync."""
    sessions: int | None = 0
    """The number in the store. This and the counts below are None while the store is busy."""
    events: int | None = 0
    handoffs: int | None = 0
    archived_sessions: int | None = 0
    """The number of sessions that only the store still has."""
    last_event_at: datetime | None = None


class Status(msgspec.Struct):
    store_path: str
    store_id: str | None
    """This machine's id in a fleet's files. It is None if the store is missing or busy."""
    store_bytes: int
    retention: str
    waiting_since: datetime | None
    """The start of a round that has not been able to finish."""
    waiting_payloads: int
    """The number of payloads from hooks and OTLP that are in the spool."""
    waiting_alerts: int
    """The number of alerts that a sink has not yet accepted."""
    runtimes: list[RuntimeStatus]
    warnings: list[str]
    problems: list[str]
    """Why syncs fail, in the words of `beacon doctor`."""
    old_copies: list[OldCopy]
    """The files that the store has moved on from, since a client had them open."""
    pulls: list[PullStatus]
    """Each location in `[[pull]]`, as the last sync found it."""


def status() -> Status:
    config = load_config()
    warnings: list[str] = []
    totals: dict[str, Row] = {}
    unknown: Row = {}
    store_id, path = None, store_path()
    try:
        with reading() as database:
            totals = totals_by_harness(database)
            waiting_alerts = count_waiting(config.alerts.sinks, database)
            if path.exists():
                store_id = store_id_of(database)
    except Busy as held:
        warnings.append(str(held))
        waiting_alerts = count_waiting(config.alerts.sinks, None)
        unknown = dict.fromkeys(("sessions", "events", "handoffs", "archived_sessions"))
    runtimes = [
        _runtime_status(runtime, totals.pop(runtime.harness, unknown), warnings)
        for runtime in RUNTIMES
    ]
    runtimes += [RuntimeStatus(harness=harness, **row) for harness, row in sorted(totals.items())]
    pulls = pull_statuses(config.pull)
    warnings += [f"pulling from {p.location}: {p.last_error}" for p in pulls if p.last_error]
    problems = [check.message for check in sync_failures()]
    return Status(
        store_path=str(path),
        store_id=store_id,
        store_bytes=path.stat().st_size if path.exists() else 0,
        retention=config.capture.retention,
        waiting_since=_waiting_since(),
        waiting_payloads=len(spool.entries()),
        waiting_alerts=waiting_alerts,
        runtimes=runtimes,
        warnings=warnings,
        problems=problems,
        old_copies=old_copies(),
        pulls=pulls,
    )


def _runtime_status(runtime: Runtime, totals: Row, warnings: list[str]) -> RuntimeStatus:
    target = Target.of(runtime)
    history = find_history(target, warnings)
    if history.unread and (days := _keeps_days(target)):
        oldest = min(source.modified for source in history.unread)
        why = "by default" if days == runtime.keeps_days else "by its settings"
        warnings.append(
            f"{runtime.title} deletes transcripts after {days:g} days {why}. The oldest that is "
            f"not synced may go on {_utc_time(oldest + days * 86_400):%Y-%m-%d}: run `beacon sync`."
        )
    return RuntimeStatus(
        harness=runtime.harness,
        root=history.root,
        present=history.present,
        last_synced_at=last_synced(runtime),
        waiting_sessions=history.waiting_sessions,
        **totals,
    )


def _keeps_days(target: Target) -> float | None:
    """Return how many days the runtime keeps its transcripts, or None if it keeps them all."""
    reader, default = reader_of(target.runtime), target.runtime.keeps_days
    if default and isinstance(reader, _KnowsRetention):
        return reader.keeps_days(target.root, default)
    return default


def _waiting_since() -> datetime | None:
    try:
        return _utc_time(pending_path().stat().st_mtime)
    except FileNotFoundError:
        return None


def _utc_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
