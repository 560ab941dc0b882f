"""The background sender, a process that empties one sink's queue at that sink's pace.

A sync starts it as `python -m beacon.service.alert_sender QUEUE`. It ends when nothing is due, when
the sink fails, and when the sink is edited or removed. It reports nothing: the next sync then tries
the sink itself.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from ..core.config.destinations import Sink
from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.locks import locked
from ..forward.retry_after import seconds_left
from ..forward.sinks.delivery import TIMEOUT_SECONDS
from ..forward.sinks.errors import Undelivered
from ..forward.sinks.queues import queue_of
from ..forward.sinks.turn import SHORT_PAUSE_SECONDS, Turn, lock_of, paused_until
from ..store import reading
from ..store.stamp import Stamp
from .alert_queues import apply_filter, withdraw

_LOCK_SECONDS = 5
_NAP_SECONDS = 0.25
_REVIEW_SECONDS = 10


def _configured_sink(queue: Path) -> Sink | None:
    sinks = load_config().alerts.sinks if queue.is_dir() else ()
    return next((sink for sink in sinks if queue_of(sink) == queue), None)


def _empty(queue: Path) -> None:
    while sink := _configured_sink(queue):
        pause = seconds_left(paused_until(queue))
        if pause > SHORT_PAUSE_SECONDS:
            return
        if pause:
            time.sleep(min(pause, _NAP_SECONDS))
            continue
        try:
            _take_turn(sink, queue)
            return
        except Undelivered as failure:
            if not failure.retry_at:
                return


def _take_turn(sink: Sink, queue: Path) -> None:
    """Send until nothing is due, and look at the queue again whenever the store has changed."""
    seen, review_at = None, 0.0
    with Turn(sink) as turn:
        while _configured_sink(queue):
            # The stamp names the store's file only while that is closed. So a sync that is writing
            # is interrupted rarely, and one that has finished is noticed before the next message.
            closed = Stamp.load().file or seen
            if closed != seen or time.monotonic() >= review_at or not turn.has_next:
                _review(sink, queue)
                turn.plan()
                seen, review_at = closed, time.monotonic() + _REVIEW_SECONDS
            if not turn.has_next:
                return
            turn.send_next(time.monotonic() + TIMEOUT_SECONDS)


def _review(sink: Sink, queue: Path) -> None:
    with reading() as database:
        withdraw(database, queue)
        # A wrong filter holds back only the alerts that are new, and each sync reports it.
        with suppress(BeaconError):
            apply_filter(database, sink)


if __name__ == "__main__":
    _queue = Path(sys.argv[1])
    with suppress(BeaconError, OSError):
        if _queue.is_dir():
            with locked(lock_of(_queue), _LOCK_SECONDS):
                _empty(_queue)
