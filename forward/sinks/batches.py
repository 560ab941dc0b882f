"""Decides which of a sink's alerts are due, and which of them share a message.

With `group`, the first message about a rule and a session goes at once. Later repeats wait until
the interval has passed, as with Alertmanager's `group_interval`. The time of a group's last message
is the time of an empty file in the queue.
"""

import math
import time
from collections import defaultdict
from pathlib import Path

from ...core.config.destinations import Sink
from .outbox import Entry, entries
from .queues import names_in, queue_of

Batch = list[Entry]
"""The entries that make one message."""

_SENT = ".sent"
_CLOCK_SLACK_SECONDS = 60


def due_batches(sink: Sink) -> list[Batch]:
    """Return what should be sent now, the most severe first and then the oldest."""
    queue, hold = queue_of(sink), sink.hold_seconds
    ready = [entry for entry in entries(queue) if not entry.is_unfiltered]
    if sink.digest:
        is_due = any(age_of(queue / entry.file) >= hold for entry in ready)
        return [ready] if is_due else []
    if not sink.group:
        return [[entry] for entry in ready]
    groups: dict[str, Batch] = defaultdict(list)
    for entry in ready:
        groups[entry.group].append(entry)
    return [batch for group, batch in groups.items() if age_of(queue / f"{group}{_SENT}") >= hold]


def start_interval(queue: Path, batch: Batch) -> None:
    """Record that a message about this group has just been sent."""
    (queue / f"{batch[0].group}{_SENT}").touch(0o600)


def remove_ended_intervals(sink: Sink) -> None:
    queue, hold = queue_of(sink), sink.hold_seconds
    for name in names_in(queue):
        if name.endswith(_SENT) and age_of(queue / name) >= hold:
            (queue / name).unlink(missing_ok=True)


def age_of(file: Path) -> float:
    """Return a file's age in seconds. It is endless if the file is gone, or from the future."""
    try:
        age = time.time() - file.stat().st_mtime
    except FileNotFoundError:
        return math.inf
    return age if age > -_CLOCK_SLACK_SECONDS else math.inf
