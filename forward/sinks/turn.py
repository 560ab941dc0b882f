"""Sends one sink's messages in order, for as long as the caller wants and the sink takes them."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

import msgspec

from ...core.config.destinations import Sink
from ...core.fs.atomic import write_atomically
from ...core.fs.state import CacheFile, load_state
from ...core.model.finding import Finding
from ..retry_after import seconds_left
from .batches import Batch, due_batches, remove_ended_intervals, start_interval
from .errors import Refused, Undelivered
from .folding import fold
from .outbox import read_entry, remove_entries
from .queues import queue_of, target_of

SHORT_PAUSE_SECONDS = 60
"""The background sender waits out a pause up to this long. A later sync follows a longer one."""
_MAX_REFUSALS = 20
_RETRY_REFUSED_SECONDS = 60


class _Progress(CacheFile, kw_only=True):
    """What one turn must tell the next, which may be in another process."""

    version: int = 1
    retry_at: datetime | None = None
    target: str = ""
    """The target that asked for the pause. It does not bind a sink whose URL has changed."""
    passed_over: list[str] = []
    """The alerts that were refused in turns that did not reach the end, the latest refusal last."""


def lock_of(queue: Path) -> Path:
    """Return the file whose lock must be held during a turn."""
    return queue / "lock"


def paused_until(queue: Path) -> datetime | None:
    """Return the end of the pause that the sink has asked for, unless it is over."""
    progress = load_state(queue / "progress", _Progress)
    is_paused = progress.target == target_of(queue) and seconds_left(progress.retry_at)
    return progress.retry_at if is_paused else None


class Turn:
    """A context manager in which `send_next` is called while `has_next` is true.

    Alerts that are always refused must not block the others, but one that was refused in an outage
    must not lose its place. So the alerts that earlier turns passed over go last only until the
    sink accepts something.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink, self._queue = sink, queue_of(sink)
        self._saved = load_state(self._queue / "progress", _Progress)
        self._passed_over = {key: place for place, key in enumerate(self._saved.passed_over, 1)}
        self._refused_at: dict[str, float] = {}
        self._refusals_in_a_row = 0
        self._retry_at: datetime | None = None
        self._batches: deque[Batch] = deque()
        self.has_accepted = False
        self.first_refusal: Refused | None = None

    def __enter__(self) -> Self:
        remove_ended_intervals(self._sink)
        self.plan()
        return self

    def __exit__(self, *_: object) -> None:
        left = {_key(batch) for batch in self._batches}
        earlier = [key for key in self._passed_over if key in left and key not in self._refused_at]
        progress = _Progress(passed_over=[*earlier, *self._refused_at] if left else [])
        if self._retry_at:
            progress.retry_at, progress.target = self._retry_at, target_of(self._queue)
        if progress != self._saved:
            # A queue that has been moved or deleted is not created again.
            with suppress(FileNotFoundError):
                write_atomically(self._queue / "progress", msgspec.json.encode(progress))

    @property
    def has_next(self) -> bool:
        return bool(self._batches)

    def plan(self) -> None:
        """Read the queue again, to take in the alerts that have been added."""
        recent = time.monotonic() - _RETRY_REFUSED_SECONDS
        batches = [
            batch
            for batch in due_batches(self._sink)
            if self._refused_at.get(_key(batch), -math.inf) < recent
        ]
        if not self.has_accepted:
            batches.sort(key=lambda batch: self._passed_over.get(_key(batch), 0))
        self._batches = deque(batches)

    def send_next(self, deadline: float) -> None:
        """Send one message. Raise `Undelivered` if the turn should end."""
        batch = self._batches[0]
        try:
            is_sent = self._send(batch, deadline)
        except Refused as refusal:
            self._batches.popleft()
            self._note_refusal(batch, refusal)
            return
        except Undelivered as failure:
            self._retry_at = failure.retry_at
            raise
        self._batches.popleft()
        if is_sent:
            self._refused_at.pop(_key(batch), None)
            is_first, self.has_accepted, self._refusals_in_a_row = not self.has_accepted, True, 0
            if is_first and self._passed_over:
                self.plan()

    def _note_refusal(self, batch: Batch, refusal: Refused) -> None:
        key = _key(batch)
        # If a sink that takes other alerts refuses this one again, that is no sign of an outage.
        if not (self.has_accepted and (key in self._passed_over or key in self._refused_at)):
            self._refusals_in_a_row += 1
        self._refused_at[key] = time.monotonic()
        self.first_refusal = self.first_refusal or refusal
        self._retry_at = refusal.retry_at
        if refusal.retry_at or self._refusals_in_a_row == _MAX_REFUSALS:
            raise refusal

    def _send(self, batch: Batch, deadline: float) -> bool:
        """Send the batch and delete its files. Return False if they were all withdrawn."""
        from .send import send

        taken: Batch = []
        damaged: list[Path] = []

        def alerts() -> Iterator[Finding]:
            for entry in sorted(batch, key=lambda entry: entry.time):
                file = self._queue / entry.file
                if alert := read_entry(file):
                    taken.append(entry)
                    yield alert
                elif file.exists():
                    damaged.append(file)

        if message := fold(self._sink, alerts()):
            send(self._sink, message, deadline)
            # The latest goes last, so that a crash here repeats the message under the same id.
            remove_entries(self._queue, taken)
            if self._sink.group:
                with suppress(FileNotFoundError):
                    start_interval(self._queue, batch)
        if damaged:
            raise Refused(
                f"{damaged[0]} is damaged or from a newer Beacon, so delete it or upgrade"
            )
        return bool(message)


def _key(batch: Batch) -> str:
    return batch[0].alert_id
