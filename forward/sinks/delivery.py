"""Empties the outbox: all sinks at once, and within one deadline."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...core.config.destinations import Sink
from ...core.errors import BeaconError, reason
from ...core.fs.layout import outbox_folder
from ...core.fs.state import CacheFile, load_state, save_state
from .errors import Refused, TimedOut, Undelivered, cause
from .outbox import entries, queue_of, read_entry, settle

TIMEOUT_SECONDS = 4.5
_GRACE_SECONDS = 0.3
_MAX_REFUSALS = 20
_SHORTEST_REST_SECONDS = 5
_REST_PER_SECOND_LOST = 12
_SLOW_SECONDS = 0.5


class _Turn(CacheFile, kw_only=True):
    """Where a pass gave up, so that alerts which always fail cannot starve those behind them."""

    version: int = 1
    after: str = ""


class _Rest(NamedTuple):
    until: float
    tried: set[Path] | None
    """An alert that is not among these ends the rest. None if trying is too slow for that."""


# In memory on purpose: a fresh `beacon sync` always tries, and only a long-running process rests.
_rests: dict[Path, _Rest] = {}
_reported_stranded: set[Path] = set()


def deliver(sinks: Sequence[Sink]) -> list[str]:
    """Send what waits. Returns warnings."""
    try:
        stranded = settle(sinks)
        queues = {queue_of(sink): (number, sink) for number, sink in enumerate(sinks, 1)}
        owed = {queue: found for queue in queues if (found := entries(queue))}
    except (OSError, BeaconError) as error:
        return [f"no alert was sent: cannot use {outbox_folder()}: {reason(error)}"]
    warnings = [
        f"{_count(queue)} in {queue} for a sink that is no longer configured. "
        "Put the sink back, or delete that folder."
        for queue in stranded
        if queue not in _reported_stranded
    ]
    _reported_stranded.update(stranded)
    if not owed:
        return warnings
    from .send import describe

    due = [queue for queue in owed if not _is_resting(queue, owed[queue])]
    jobs = [partial(_drain, queues[queue][1], queue, owed[queue]) for queue in due]
    for queue, (fault, seconds) in zip(due, _in_parallel(jobs), strict=True):
        _rests.pop(queue, None)
        if fault:
            rest = max(_SHORTEST_REST_SECONDS, seconds * _REST_PER_SECOND_LOST)
            tried = set(owed[queue]) if seconds < _SLOW_SECONDS else None
            _rests[queue] = _Rest(time.monotonic() + rest, tried)
        if entries(queue):
            why = fault or "there was no time to send them all"
            warnings.append(f"{describe(*queues[queue])}: {why}. {_count(queue)} for a later sync.")
    return warnings


def send_samples(sinks: Sequence[Sink]) -> list[tuple[str, str | None]]:
    """One made-up alert to each sink, whatever its `min_severity`. Each sink's name and fault."""
    from .sample import sample_alert
    from .send import describe, send

    outcomes = _in_parallel([partial(send, sink, sample_alert()) for sink in sinks])
    names = (describe(number, sink) for number, sink in enumerate(sinks, 1))
    return [(name, fault) for name, (fault, _) in zip(names, outcomes, strict=True)]


def _count(queue: Path) -> str:
    count = len(entries(queue))
    return "1 alert waits" if count == 1 else f"{count:,} alerts wait"


def _is_resting(queue: Path, owed: list[Path]) -> bool:
    rest = _rests.get(queue)
    if not rest or time.monotonic() >= rest.until:
        return False
    return rest.tried is None or rest.tried.issuperset(owed)


def _drain(sink: Sink, queue: Path, owed: list[Path], deadline: float) -> None:
    from .send import send

    turn_path = queue / "turn"
    after = load_state(turn_path, _Turn).after
    turn_path.unlink(missing_ok=True)
    refusals: list[Refused] = []
    last_refused = ""
    for entry in sorted(owed, key=lambda entry: entry.name <= after):
        # An alert that is cut off in flight arrives twice, so none sets out late.
        if deadline - time.monotonic() < TIMEOUT_SECONDS / 2 or len(refusals) == _MAX_REFUSALS:
            if refusals:
                save_state(turn_path, _Turn(after=last_refused))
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
    """Each job's fault, and the seconds that it took. A job is told its deadline."""
    from threading import Thread

    start = time.monotonic()
    deadline = start + TIMEOUT_SECONDS
    outcomes: list[tuple[str | None, float]] = [(str(TimedOut()), TIMEOUT_SECONDS)] * len(jobs)

    def run(at: int) -> None:
        fault = None
        try:
            jobs[at](deadline)
        except (Undelivered, BeaconError) as error:
            fault = str(error).rstrip(".")
        except Exception as error:
            fault = cause(error)
        outcomes[at] = fault, time.monotonic() - start

    # Daemons, because a name lookup or a dead network disk cannot be interrupted.
    threads = [Thread(target=run, args=(at,), daemon=True) for at in range(len(jobs))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline + _GRACE_SECONDS - time.monotonic())
    return outcomes.copy()
