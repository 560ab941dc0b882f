"""Bringing one destination up to date."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module

from ..core.config.destinations import Forward
from ..core.errors import BeaconError, reason
from ..core.fs.locks import Busy, locked
from ..core.fs.state import save_state
from ..core.model.times import now
from ..store import reading
from ..store.change_feed import changes_after
from ..store.stamp import Stamp
from .checkpoints import Checkpoint, checkpoint_path, load_checkpoint
from .protocol import Destination, Rejected, Unavailable
from .shutdown import allowing_exit, delaying_exit
from .strip_text import strip_text

ToSql = Callable[[str], str]

_MODULE_OF = {
    "jsonl": ".destinations.jsonl",
    "otlp": ".destinations.otlp",
    "parquet": ".fleet.upload",
}


def open_destination(forward: Forward) -> Destination:
    return import_module(_MODULE_OF[forward.kind], __package__).open_destination(forward)


def run_destination(
    forward: Forward, to_sql: ToSql, deadline: float | None, *, queues: bool
) -> Checkpoint | None:
    """None if another is at it, unless this `queues`. No batch is begun after `deadline`."""
    path = checkpoint_path(forward)
    try:
        with locked(path.with_suffix(".lock"), 600 if queues else 0):
            progress = load_checkpoint(forward, Stamp.load())
            try:
                with delaying_exit():
                    condition = forward.filter and to_sql(forward.filter)
                    _send_batches(forward, condition, progress, deadline)
            except (Unavailable, BeaconError, OSError) as error:
                progress.last_error = reason(error)
                progress.failing_since = progress.failing_since or now()
                with suppress(BeaconError):
                    save_state(path, progress)
            return progress
    except Busy:
        return None
    except BeaconError as error:
        return Checkpoint(last_error=reason(error))


def _send_batches(
    forward: Forward, condition: str | None, progress: Checkpoint, deadline: float | None
) -> None:
    with closing(open_destination(forward)) as destination:
        while progress.revision < Stamp.load().revision:
            with reading() as database:
                changes = changes_after(
                    database, progress.revision, destination.batch_size, condition
                )
            if changes.until <= progress.revision:
                return
            if forward.retention == "metadata":
                strip_text(changes)
            progress.last_error = progress.failing_since = None
            try:
                if not changes.is_empty():
                    destination.send(changes)
                    progress.last_sent_at = now()
            except Rejected as error:
                progress.set_aside.append((changes.after + 1, changes.until))
                progress.last_error = f"a batch was refused for good, and set aside: {error}"
            progress.revision = changes.until
            with allowing_exit():
                save_state(checkpoint_path(forward), progress)
            if deadline and time.monotonic() > deadline:
                return
