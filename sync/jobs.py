"""What a poll asks of whoever does the reading, and what comes back."""

import msgspec

from ..core.config import Capture
from ..store import StagedBatch
from .readers.protocol import Progress, Source


class Job(msgspec.Struct):
    source: Source
    progress: Progress
    session_id: str | None = None
    """The session that the records named, where it is not the one in the file's name."""
    problem: str | None = None

    def skipped(self) -> str:
        return f"skipped {self.progress.malformed} malformed record(s) in {self.source.path}."


class Assignment(msgspec.Struct):
    jobs: list[Job]
    capture: Capture


class Harvest(msgspec.Struct):
    batch: StagedBatch
    done: list[Job]
    """The jobs whose last events are in this batch or an earlier one."""
