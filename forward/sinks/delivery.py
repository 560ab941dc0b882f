"""Sends the alerts in the outbox, to all sinks in parallel and within one deadline."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...core import log
from ...core.config.destinations import Sink
from ...core.errors import BeaconError, reason
from ...core.fs.layout import outbox_folder
from ...core.fs.state import CacheFile, load_state, save_state
from .errors import Refused, TimedOut, Undelivered, cause
from .outbox import assign_queues, entries, queue_of, read_entry

TIMEOUT_SECONDS = 4.5
_GRACE_SECONDS = 0.3
_MAX_REFUSALS = 20
_MIN_BACKOFF_SECONDS = 5
_BACKOFF_PER_SECOND_LOST = 12
_SLOW_SECONDS = 0.5


class _ResumePoint(CacheFile, kw_only=True):
    """Where the last pass gave up, so that alerts which always fail cannot block later ones."""

    version: int = 1
    after: str = ""


class _Backoff(NamedTuple):
    """A pause before a failing sink is tried again."""

    until: float
    tried: set[Path] | None
    """An alert that is not among these ends the pause. It is None if the sink fails slowly."""


# These are kept only in memory, so a new `beacon sync` always tries every sink, and only a
# long-running process backs off.
_backoffs: dict[Path, _Backoff] = {}
_reported_stranded: set[Path] = set()


def deliver(sinks: Sequence[Sink]) -> list[str]:
    """Send the alerts that are waiting, and return warnings about those that are left."""
    try:
        stranded = assign_queues(sinks)
        queues = {queue_of(sink): (number, sink) for number, sink in enumerate(sinks, 1)}
        pending = {queue: found for queue in queues if (found := entries(queue))}
    except (OSError, BeaconError) as error:
        return [f"no alert was sent: cannot use {outbox_folder()}: {reason(error)}"]
    warnings = [
        f"{_waiting_phrase(queue)} in {queue} for a sink that is no longer configured. "
        "Put the sink back, or delete that folder."
        for queue in stranded
        if queue not in _reported_stranded
    ]
    _reported_stranded.update(stranded)
    if not pending:
        return warnings
    from .send import describe

    due = [queue for queue in pending if not _is_backing_off(queue, pending[queue])]
    jobs = [partial(_drain, queues[queue][1], queue, pending[queue]) for queue in due]
    for queue, (failure, seconds) in zip(due, _in_parallel(jobs), strict=True):
        log.debug("sending %d alerts from %s took %.3f s", len(pending[queue]), queue, seconds)
        _backoffs.pop(queue, None)
        if failure:
            backoff = max(_MIN_BACKOFF_SECONDS, seconds * _BACKOFF_PER_SECOND_LOST)
            tried = set(pending[queue]) if seconds < _SLOW_SECONDS else None
            _backoffs[queue] = _Backoff(time.monotonic() + backoff, tried)
        if entries(queue):
            why = failure or "there was no time to send them all"
            warnings.append(
                f"{describe(*queues[queue])}: {why}. {_waiting_phrase(queue)} for a later sync."
            )
    return warnings


def send_samples(sinks: Sequence[Sink]) -> list[tuple[str, str | None]]:
    """Send a made-up alert to each sink, whatever its `min_severity`.

    Return each sink's name with its error, which is None if it accepted the alert.
    """
    from .sample import sample_alert
    from .send import describe, send

    outcomes = _in_parallel([partial(send, sink, sample_alert()) for sink in sinks])
    names = (describe(number, sink) for number, sink in enumerate(sinks, 1))
    return [(name, failure) for name, (failure, _) in zip(names, outcomes, strict=True)]


def _waiting_phrase(queue: Path) -> str:
    count = len(entries(queue))
    return "1 alert waits" if count == 1 else f"{count:,} alerts wait"


def _is_backing_off(queue: Path, pending: list[Path]) -> bool:
    backoff = _backoffs.get(queue)
    if not backoff or time.monotonic() >= backoff.until:
        return False
    return backoff.tried is None or backoff.tried.issuperset(pending)


def _drain(sink: Sink, queue: Path, pending: list[Path], deadline: float) -> None:
    """Send one queue's alerts in order, and delete each one that the sink accepts."""
    from .send import send

    resume_path = queue / "turn"
    after = load_state(resume_path, _ResumePoint).after
    resume_path.unlink(missing_ok=True)
    refusals: list[Refused] = []
    last_refused = ""
    for entry in sorted(pending, key=lambda entry: entry.name <= after):
        # An alert that is cut off in flight arrives twice, so none is started near the deadline.
        if deadline - time.monotonic() < TIMEOUT_SECONDS / 2 or len(refusals) == _MAX_REFUSALS:
            if refusals:
                save_state(resume_path, _ResumePoint(after=last_refused))
            break
        try:
            alert = read_entry(entry)
            if alert is None:
                raise Refused(f"{entry} is damaged or from a newer Beacon, so delete it or upgrade")
            send(sink, alert, deadline)
            entry.unlink(missing_ok=True)
        except Refused as refusal:
            refusals.append(refusal)
            last_refused = entry.name
    if refusals:
        raise refusals[0]


def _in_parallel(jobs: Sequence[Callable[[float], None]]) -> list[tuple[str | None, float]]:
    """Call each job with the deadline, and return its error and the seconds that it took."""
    from threading import Thread

    start = time.monotonic()
    deadline = start + TIMEOUT_SECONDS
    outcomes: list[tuple[str | None, float]] = [(str(TimedOut()), TIMEOUT_SECONDS)] * len(jobs)

    def run(at: int) -> None:
        failure = None
        try:
            jobs[at](deadline)
        except (Undelivered, BeaconError) as error:
            failure = str(error).rstrip(".")
        except Exception as error:
            log.failure("a sink failed unexpectedly", error)
            failure = cause(error)
        outcomes[at] = failure, time.monotonic() - start

    # The threads are daemons, because a name lookup or a dead network disk cannot be interrupted.
    threads = [Thread(target=run, args=(at,), daemon=True) for at in range(len(jobs))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline + _GRACE_SECONDS - time.monotonic())
    return outcomes.copy()
