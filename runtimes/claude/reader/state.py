"""Defines what the reader remembers of a transcript from one sync to the next."""

from collections.abc import Generator
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from typing import Literal

import msgspec

from ...base.jsonl import LogState
from ...base.recorder import Context, Recorder


class RowLocation(msgspec.Struct):
    """The position and context of a row that is written only after a later record is read."""

    context: Context
    position: int
    record_hash: int | None

    @classmethod
    def of_next_row(cls, out: Recorder) -> "RowLocation":
        return cls(copy(out.context), out.position, out.record_hash)

    @contextmanager
    def revisited(self, out: Recorder) -> Generator[None]:
        """Move the recorder to this location for the block, and move it back afterwards."""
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
    """The reader's state, which is saved in the transcript's cursor."""

    started: bool = False
    has_replied: bool = False
    """Whether the session has a reply of its own, which ends any history that a fork copied."""
    forked_from: str | None = None
    has_side_request: bool = False
    """Whether a side question or a compaction has made its request, which ends its replay."""
    reply_id: str = ""
    reply_output: int = 0
    branch_points: dict[str, tuple[str, int]] = {}
    """Maps the record that each recent prompt followed to that prompt and its position."""
    queue: list[QueueEntry] = []
    background: dict[str, tuple[str, RowLocation]] = {}
    """Maps the task id of each running background command to its call id and its row."""
