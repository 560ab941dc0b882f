"""Forwards the store's rows to the destinations, at the end of a round or on demand."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime

import msgspec

from ..core import log
from ..core.config.destinations import Forward
from ..core.config.settings import load_config
from ..core.errors import BeaconError, reason
from ..core.fs.layout import config_path, store_path
from ..forward.checkpoints import load_checkpoint
from ..store import reading
from ..store.stamp import Stamp
from ..store.writer import Writer


class DestinationStatus(msgspec.Struct):
    name: str
    type: str
    retention: str
    revision: int
    lag: int
    """The number of revisions that the destination has not yet acknowledged."""
    last_sent_at: datetime | None
    last_error: str | None
    failing_since: datetime | None
    set_aside: int
    """The number of batches that the destination rejected permanently."""
    warning: str | None


def require_destinations() -> tuple[Forward, ...]:
    """Return the destinations in the config. It is an error to have none."""
    if not (forwards := load_config().forward):
        raise BeaconError(f"no destination is set up. Add [[forward]] to {config_path()}.")
    return forwards


def destination_statuses(forwards: Sequence[Forward]) -> list[DestinationStatus]:
    stamp = Stamp.load()
    if forwards and not stamp.epoch and store_path().exists():
        # The state folder was deleted, and no sync has made the stamp again.
        with reading() as database:
            stamp.revision = database.revision
    return [
        DestinationStatus(
            *(forward.label, forward.kind, forward.retention, progress.revision),
            *(max(stamp.revision - progress.revision, 0), progress.last_sent_at),
            *(progress.last_error, progress.failing_since, len(progress.set_aside)),
            progress.warning,
        )
        for forward in forwards
        for progress in [load_checkpoint(forward, stamp)]
    ]


def catch_up(forwards: Sequence[Forward]) -> list[str]:
    """Send everything that the destinations lack, outside a round, and return the errors."""
    if store_path().exists():
        # This renews the stamp, if it is gone or the store was replaced since the last sync.
        with Writer(load_config(), needs_round=False) as writer:
            writer.epoch()
    return forward_all(forwards, wait=None)


def forward_all(
    forwards: Sequence[Forward], *, wait: float | None, waits_for_lock: bool = False
) -> list[str]:
    """Forward to every destination that is behind, in parallel, and return warnings.

    This returns after at most `wait` seconds, and leaves unfinished work running in the background.
    A destination that another run is serving is then skipped, unless `waits_for_lock` is set.
    """
    behind = [
        f for f, status in zip(forwards, destination_statuses(forwards), strict=True) if status.lag
    ]
    if not behind:
        return []
    from ..forward.runner import run_destination

    warnings: list[str] = []
    deadline = time.monotonic() + wait / 2 if wait else None

    def run(forward: Forward) -> None:
        is_patient = waits_for_lock or wait is None
        progress = run_destination(forward, _filter_sql, deadline, wait_for_lock=is_patient)
        if progress and progress.last_error:
            warnings.append(f"forwarding to {forward.label}: {progress.last_error}")

    threads = [threading.Thread(target=run, args=[forward], daemon=True) for forward in behind]
    for thread in threads:
        thread.start()
    end = None if wait is None else time.monotonic() + wait
    for thread in threads:
        thread.join(end and max(end - time.monotonic(), 0))
    return list(warnings)


def probe(forward: Forward) -> str | None:
    """Check the destination and its filter. Return the error, or None if there is none."""
    from ..forward.protocol import Rejected, Unavailable
    from ..forward.runner import open_destination

    try:
        if forward.filter:
            _filter_sql(forward)
        with closing(open_destination(forward)) as destination:
            destination.probe()
    except (Unavailable, Rejected, BeaconError, OSError) as error:
        log.failure(f"the probe of a {forward.kind} destination failed", error)
        return reason(error)
    return None


def _filter_sql(forward: Forward) -> str:
    from .filters import filter_sql  # It loads the CEL parser, which only a filter needs.

    return filter_sql(forward)
