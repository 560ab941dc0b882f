"""Sends the waiting alerts at the end of a round, and leaves a backlog to a background sender.

With nothing waiting, this only lists the sinks' folders, so most of its imports are in functions.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..core import log
from ..core.config.destinations import Sink
from ..core.errors import BeaconError, reason
from ..core.fs.layout import beacon_home, outbox_folder
from ..core.model.ids import fingerprint
from ..forward.sinks.queues import UNFILTERED, alert_files, assign_queues, queue_of, waiting_phrase

_reported_stranded: set[Path] = set()


def prepare_queues(sinks: Sequence[Sink]) -> list[str]:
    """Give each sink its queue, and return warnings. The caller must hold the round's lock."""
    try:
        stranded = assign_queues(sinks)
        for queue in filter(alert_files, map(queue_of, sinks)):
            from ..forward.sinks.outbox import rename_older_entries

            rename_older_entries(queue)
    except (OSError, BeaconError) as error:
        return [_unusable(error)]
    warnings = [
        f"{waiting_phrase(queue)} in {queue} for a sink that is no longer configured. "
        "Put the sink back, or delete that folder."
        for queue in stranded
        if queue not in _reported_stranded
    ]
    _reported_stranded.update(stranded)
    return warnings


def send_alerts(sinks: Sequence[Sink], began: float) -> list[str]:
    """Send what is due, and return warnings. `began` is the time at which the round began."""
    # Two tables with the same settings share a queue.
    indexes = sorted({queue_of(sink): at for at, sink in reversed([*enumerate(sinks)])}.values())
    try:
        warnings = [text for at in indexes for text in _filter_new_alerts(sinks[at], at)]
        waiting = {at: sinks[at] for at in indexes if alert_files(queue_of(sinks[at]))}
        return warnings + (_send_waiting(waiting, began) if waiting else [])
    except BeaconError as error:
        return [f"no alert was sent: {error}"]
    except OSError as error:
        return [_unusable(error)]


def try_sinks(sinks: Sequence[Sink]) -> list[tuple[str, str | None]]:
    """Send a sample to each sink and check its filter. Return its name, and its error or None."""
    from ..forward.sinks.delivery import send_samples

    return [
        (name, filter_problem(sink) or error)
        for sink, (name, error) in zip(sinks, send_samples(sinks), strict=True)
    ]


def filter_problem(sink: Sink) -> str | None:
    """Return what is wrong with the sink's filter, or None."""
    if sink.filter:
        from .filters import filter_sql

        try:
            filter_sql(sink)
        except BeaconError as error:
            return str(error)
    return None


def _filter_new_alerts(sink: Sink, index: int) -> list[str]:
    """Apply the sink's filter to its new alerts, or try one that was edited. Return any warning."""
    queue = queue_of(sink)
    tried = queue / f"{fingerprint(sink.filter or '')}.filter"
    is_untried = sink.filter and queue.is_dir() and not tried.exists()
    if not is_untried and not any(UNFILTERED in name for name in alert_files(queue)):
        return []
    from ..forward.sinks.send import describe
    from ..store import reading
    from .alert_queues import apply_filter

    with reading() as database:
        try:
            apply_filter(database, sink)
        except BeaconError as error:
            kept = f" {waiting_phrase(queue)} until it is corrected." if alert_files(queue) else ""
            return [f"{describe(index + 1, sink)}: {error}{kept}"]
    tried.touch(0o600)
    return []


def _send_waiting(sinks: dict[int, Sink], began: float) -> list[str]:
    """Give a turn to each of these sinks that needs one. They are given by their indexes."""
    from ..forward.sinks.delivery import deliver, reason_to_skip

    outcomes = {at: found for at, sink in sinks.items() if (found := reason_to_skip(sink, began))}
    if due := {at: sink for at, sink in sinks.items() if at not in outcomes}:
        from ..store import reading
        from .alert_queues import withdraw

        with reading() as database:
            for sink in due.values():
                withdraw(database, queue_of(sink))
        outcomes |= zip(due, deliver(list(due.values()), began), strict=True)
    warnings: list[str] = []
    for at, (failure, continues) in sorted(outcomes.items()):
        queue = queue_of(sinks[at])
        if continues:
            _start_sender(queue)
        if failure and alert_files(queue):
            from ..forward.sinks.send import describe

            how = "to be sent in the background" if continues else "for a later sync"
            name = describe(at + 1, sinks[at])
            warnings.append(f"{name}: {failure}. {waiting_phrase(queue)} {how}.")
    return warnings


def _start_sender(queue: Path) -> None:
    """Start a process that outlives this one. It has none of its pipes, which cron waits on."""
    import subprocess
    from threading import Thread

    moved = {"BEACON_HOME": str(beacon_home())} if os.environ.get("BEACON_HOME") else {}
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.alert_sender", str(queue)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | moved,
        start_new_session=True,
    )
    log.debug("started process %d to send the alerts in %s", process.pid, queue)
    # A server outlives the sender, and must collect its exit code.
    Thread(target=process.wait, daemon=True).start()


def _unusable(error: Exception) -> str:
    return f"no alert was sent: cannot use {outbox_folder()}: {reason(error)}"
