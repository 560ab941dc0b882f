"""Brings one destination up to date with the store."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from importlib import import_module
from typing import cast

from ..core import log
from ..core.config.destinations import Forward
from ..core.errors import BeaconError, reason
from ..core.fs.locks import Busy, locked
from ..core.fs.state import save_state
from ..core.model.times import now
from ..store import reading
from ..store.change_feed import Changes, Span, changes_between
from ..store.database import store_id_of
from ..store.paging import revision_ranges
from ..store.stamp import Stamp
from .checkpoints import Checkpoint, checkpoint_path, load_checkpoint
from .protocol import Destination, Failed, Rejected, SpanDestination, Unavailable
from .retry_after import seconds_left
from .shutdown import allowing_exit, delaying_exit
from .strip_text import strip_text

ToSql = Callable[[Forward], str]

_MODULE_OF = {
    "jsonl": ".destinations.jsonl",
    "otlp": ".destinations.otlp",
    "parquet": ".fleet.upload",
}


def open_destination(forward: Forward) -> Destination | SpanDestination:
    return import_module(_MODULE_OF[forward.kind], __package__).open_destination(forward)


def run_destination(
    forward: Forward, to_sql: ToSql, deadline: float | None, *, wait_for_lock: bool
) -> Checkpoint | None:
    """Send what the destination lacks, and return its checkpoint.

    If another run has the destination's lock, wait if `wait_for_lock`, and else return None. No
    batch is started after `deadline`.
    """
    path = checkpoint_path(forward)
    try:
        with locked(path.with_suffix(".lock"), 600 if wait_for_lock else 0):
            checkpoint = load_checkpoint(forward, Stamp.load())
            if seconds_left(checkpoint.retry_at):
                return checkpoint
            try:
                with delaying_exit():
                    condition = forward.filter and to_sql(forward)
                    send = _send_spans if forward.kind == "parquet" else _send_batches
                    send(forward, condition, checkpoint, deadline)
            except (Unavailable, BeaconError, OSError) as error:
                log.failure(f"the {forward.kind} destination failed", error)
                checkpoint.last_error = reason(error)
                checkpoint.failing_since = checkpoint.failing_since or now()
                checkpoint.retry_at = error.retry_at if isinstance(error, Unavailable) else None
                with suppress(BeaconError):
                    save_state(path, checkpoint)
            return checkpoint
    except Busy:
        log.debug("skipped the %s destination: another run has its lock", forward.kind)
        return None
    except BeaconError as error:
        log.failure(f"cannot use the checkpoint {path}", error)
        return Checkpoint(last_error=reason(error))


def _send_spans(
    forward: Forward, condition: str | None, checkpoint: Checkpoint, deadline: float | None
) -> None:
    """Have the destination read and send the changes. Those that arrive meanwhile have to wait."""
    last = Stamp.load().revision
    with closing(cast(SpanDestination, open_destination(forward))) as destination:
        while checkpoint.revision < last:
            span = Span(checkpoint.revision, last, condition)
            with log.timed(f"sending revisions after {span.after} as {forward.kind}"):
                sent = destination.send(span, is_hurried=deadline is not None)
            if sent.until <= span.after:
                return  # A restore has replaced the store.
            if sent.has_rows:
                checkpoint.last_sent_at = now()
            checkpoint.last_error = checkpoint.failing_since = None
            checkpoint.revision, checkpoint.warning = sent.until, sent.warning
            with allowing_exit():
                save_state(checkpoint_path(forward), checkpoint)
            if deadline and time.monotonic() > deadline:
                return


def _send_batches(
    forward: Forward, condition: str | None, checkpoint: Checkpoint, deadline: float | None
) -> None:
    with closing(cast(Destination, open_destination(forward))) as destination:
        size = destination.batch_size

        def send(changes: Changes) -> None:
            if forward.retention == "metadata":
                strip_text(changes)
            with log.timed(f"sending revisions up to {changes.until} as {forward.kind}"):
                destination.send(changes)

        def accepts_later_rows() -> bool:
            start = max(checkpoint.failed_until, Stamp.load().revision - size)
            for later in _batches(start, size, condition):
                if not later.is_empty():
                    with suppress(Rejected):
                        send(later)
                    return True
            return False

        for changes in _batches(checkpoint.revision, size, condition, checkpoint.failed_until):
            try:
                if not changes.is_empty():
                    _send_or_reject(send, changes, checkpoint, accepts_later_rows)
                    checkpoint.last_sent_at = now()
                checkpoint.last_error = checkpoint.failing_since = None
            except Rejected as error:
                log.failure(f"the revisions up to {changes.until} were refused", error)
                checkpoint.set_aside.append((changes.after + 1, changes.until))
                checkpoint.last_error = f"a batch was refused for good, and set aside: {error}"
                checkpoint.failing_since = None
            checkpoint.revision = changes.until
            with allowing_exit():
                save_state(checkpoint_path(forward), checkpoint)
            if deadline and time.monotonic() > deadline:
                return


def _send_or_reject(
    send: Callable[[Changes], None],
    changes: Changes,
    checkpoint: Checkpoint,
    accepts_later_rows: Callable[[], bool],
) -> None:
    """Send a batch. Raise `Rejected` if it keeps failing while the destination takes later rows.

    OTLP says not to retry an HTTP 500, but a receiver also gives that answer in an outage, and
    every batch would then be lost. The later rows are sent again when their turn comes.
    """
    try:
        return send(changes)
    except Failed as failure:
        has_failed_before = changes.until <= checkpoint.failed_until
        checkpoint.failed_until = max(checkpoint.failed_until, changes.until)
        if not (has_failed_before and not failure.retry_at and accepts_later_rows()):
            raise
    try:
        send(changes)
    except Failed as failure:
        raise Rejected(str(failure)) from None


def _batches(after: int, size: int, condition: str | None, cut: int = 0) -> Iterator[Changes]:
    """Yield the changes since `after`, at most `size` revisions and one page of text at a time.

    A batch ends at the revision `cut`, so that one which failed takes in no newer rows.
    """
    ranges: list[tuple[int, int]] = []
    store_id = None
    while after < Stamp.load().revision:
        with reading() as database:
            # A restore may have replaced the store since the last batch.
            if not ranges or store_id != store_id_of(database):
                until = min(after + size, cut if cut > after else database.revision)
                ranges = revision_ranges(database, after, min(until, database.revision))
            if not ranges:
                return
            changes = changes_between(database, *ranges.pop(0), condition)
        after, store_id = changes.until, changes.store_id
        yield changes
