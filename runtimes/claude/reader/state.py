"""What the reader remembers of a transcript from one sync to the next."""

from collections.abc import Generator
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from typing import Literal

import msgspec

from ...base.jsonl import LogState
from ...base.recorder import Context, Recorder


class Place(msgspec.Struct):
    """Where a row belongs, for one that can only be written after a later record is read."""

    context: Context
    position: int
    record_hash: int | None

    @classmethod
    def of_next_row(cls, out: Recorder) -> "Place":
        return cls(copy(out.context), out.position, out.record_hash)

    @contextmanager
    def revisited(self, out: Recorder) -> Generator[None]:
        """Set the recorder to this place, and put it back afterwards."""
        current = out.context, out.position, out.record_hash
        out.context, out.position, out.record_hash = self.context, self.position, self.record_hash
        try:
            yield
        finally:
            out.context, out.position, out.record_hash = current


class QueueEntry(msgspec.Struct, omit_defaults=True):
    """A message in Claude Code's queue."""

    fingerprint: str
    kind: str | None
    """The kind of prompt, or None for a message from a program."""
    position: int
    enqueued: datetime
    removed: datetime | None = None
    stage: Literal["waiting", "dequeued", "removed", "recorded"] = "waiting"
    has_attachment: bool = False
    waited_for_a_reply: bool = False


class State(LogState, kw_only=True, omit_defaults=True):
    started: bool = False
    has_replied: bool = False
    """A reply of its own has come, so any history that a fork copied is over."""
    forked_from: str | None = None
    has_side_request: bool = False
    """In the file of a side question or a compaction, the replayed history is over."""
    reply_id: str = ""
    reply_output: int = 0
    branch_points: dict[str, tuple[str, int]] = {}
    """By the record that each recent prompt followed: that prompt, and its position."""
    queue: list[QueueEntry] = []
    background: dict[str, tuple[str, Place]] = {}
    """By task id, the call id and the row of each command that still runs in the background."""
