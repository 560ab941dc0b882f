"""Gives each sink a turn during a sync, all in parallel and within one deadline."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from ...core import log
from ...core.config.destinations import Sink
from ...core.errors import BeaconError
from ...core.fs.locks import Busy, is_locked, locked
from ..retry_after import pause_phrase, seconds_left
from .batches import age_of, due_batches
from .errors import TimedOut, Undelivered, cause
from .queues import alert_files, queue_of
from .turn import SHORT_PAUSE_SECONDS, Turn, lock_of, paused_until

TIMEOUT_SECONDS = 4.5
_GRACE_SECONDS = 0.3
_MIN_BACKOFF_SECONDS = 5
_BACKOFF_PER_SECOND_LOST = 12
_SLOW_SECONDS = 0.5
_POLL_SECONDS = 0.02


class Outcome(NamedTuple):
    """How a sink's turn ended."""

    failure: str | None = None
    continues: bool = False
    """Whether the sink would take more now or after a short pause, which a sync cannot wait for."""


class _Backoff(NamedTuple):
    """A pause before a failing sink is tried again."""

    until: float
    failure: str
    tried: set[str] | None
    """An alert that is not among these ends the pause. It is None if the sink fails slowly."""


# These are kept only in memory, so a new `beacon sync` always tries every sink, and only a
# long-running process backs off.
_backoffs: dict[Path, _Backoff] = {}


def reason_to_skip(sink: Sink, began: float) -> Outcome | None:
    """Return the outcome of a sink that needs no turn in the sync that began at that time."""
    queue = queue_of(sink)
    is_being_sent = is_locked(lock_of(queue))
    if retry_at := paused_until(queue):
        is_short = seconds_left(retry_at) <= SHORT_PAUSE_SECONDS
        failure = f"it {pause_phrase(retry_at)}"
        return Outcome() if is_being_sent else Outcome(failure, continues=is_short)
    backoff = _backoffs.get(queue)
    if backoff and time.monotonic() < backoff.until:  # noqa: SIM102
        if backoff.tried is None or backoff.tried.issuperset(alert_files(queue)):
            return Outcome(backoff.failure)
    has_work = _new_at_the_front(sink, began) if is_being_sent else due_batches(sink)
    return None if has_work else Outcome()


def deliver(sinks: Sequence[Sink], began: float) -> list[Outcome]:
    """Send what is due to these sinks, for a few seconds at most. `began` is the sync's start."""
    results = _in_parallel([partial(_take_turn, sink, began) for sink in sinks])
    for queue, (outcome, seconds) in zip(map(queue_of, sinks), results, strict=True):
        log.debug("sending the alerts in %s took %.3f s", queue, seconds)
        _backoffs.pop(queue, None)
        if outcome.failure and not outcome.continues and not paused_until(queue):
            backoff = max(_MIN_BACKOFF_SECONDS, seconds * _BACKOFF_PER_SECOND_LOST)
            tried = set(alert_files(queue)) if seconds < _SLOW_SECONDS else None
            _backoffs[queue] = _Backoff(time.monotonic() + backoff, outcome.failure, tried)
    return [outcome for outcome, _ in results]


def send_samples(sinks: Sequence[Sink]) -> list[tuple[str, str | None]]:
    """Send a made-up alert to each sink, whatever it chooses, in the form that it would get.

    Return each sink's name with its error, which is None if it accepted the alert.
    """
    from .folding import fold
    from .sample import sample_alert
    from .send import describe, send

    def send_sample(sink: Sink, deadline: float) -> Outcome:
        sample = sample_alert()
        send(sink, fold(sink, [sample]) or sample, deadline)
        return Outcome()

    results = _in_parallel([partial(send_sample, sink) for sink in sinks])
    names = (describe(number, sink) for number, sink in enumerate(sinks, 1))
    return [(name, outcome.failure) for name, (outcome, _) in zip(names, results, strict=True)]


def _new_at_the_front(sink: Sink, began: float) -> list[Path]:
    """Return a file of each message that this sync has put ahead of all the older ones."""
    queue, age = queue_of(sink), time.time() - int(began)
    files = (queue / batch[-1].file for batch in due_batches(sink))
    # A file that the background sender has just sent must not hide the new ones behind it.
    return list(takewhile(lambda file: age_of(file) <= age or not file.exists(), files))


def _take_turn(sink: Sink, began: float, deadline: float) -> Outcome:
    """Send until the deadline is near. If another process is sending, wait for the new alerts."""
    queue, awaited = queue_of(sink), None
    while True:
        with suppress(Busy), locked(lock_of(queue), 0):
            if retry_at := paused_until(queue):
                return Outcome(f"it {pause_phrase(retry_at)}")
            return _send_until(sink, deadline)
        awaited = _new_at_the_front(sink, began) if awaited is None else awaited
        if time.monotonic() >= deadline or not any(map(Path.exists, awaited)):
            return Outcome()
        time.sleep(_POLL_SECONDS)


def _send_until(sink: Sink, deadline: float) -> Outcome:
    with Turn(sink) as turn:
        # An alert that is cut off in flight arrives twice, so none is started near the deadline.
        while turn.has_next and deadline - time.monotonic() >= TIMEOUT_SECONDS / 2:
            turn.send_next(deadline)
        refusal = turn.first_refusal
        return Outcome(
            refusal and str(refusal), turn.has_next and (turn.has_accepted or not refusal)
        )


def _in_parallel(jobs: Sequence[Callable[[float], Outcome]]) -> list[tuple[Outcome, float]]:
    """Call each job with the deadline, and return its outcome and the seconds that it took."""
    start = time.monotonic()
    deadline = start + TIMEOUT_SECONDS
    results: list[tuple[Outcome, float]] = [(Outcome(str(TimedOut())), TIMEOUT_SECONDS)] * len(jobs)

    def run(at: int) -> None:
        try:
            outcome = jobs[at](deadline)
        except Undelivered as error:
            outcome = Outcome(str(error), 0 < seconds_left(error.retry_at) <= SHORT_PAUSE_SECONDS)
        except BeaconError as error:
            outcome = Outcome(str(error).rstrip("."))
        except Exception as error:
            log.failure("a sink failed unexpectedly", error)
            outcome = Outcome(cause(error))
        results[at] = outcome, time.monotonic() - start

    # The threads are daemons, because a name lookup or a dead network disk cannot be interrupted.
    threads = [Thread(target=run, args=(at,), daemon=True) for at in range(len(jobs))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline + _GRACE_SECONDS - time.monotonic())
    return results.copy()
