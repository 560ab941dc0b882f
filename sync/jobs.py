"""What a poll asks of whoever does the reading, and what comes back."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from ..core.config.settings import Capture
from ..core.fs import spool
from ..core.fs.layout import spool_folder
from ..runtimes.base.reader import Progress, Source
from ..runtimes.base.tally import SkipCounts
from ..store.batch import StagedBatch


class ReadJob(msgspec.Struct, tag=True):
    source: Source
    progress: Progress
    session_id: str | None = None
    """The session that the records named, where it is not the one in the file's name."""
    problem: str | None = None
    old_until: datetime | None = None
    """Set if an older reader had its chance at this source: the events up to then are no news."""

    @property
    def path(self) -> str:
        """The source's path, followed by its part if the file holds several sessions."""
        return self.source.key

    @property
    def size(self) -> int:
        return self.source.size

    @property
    def group(self) -> str:
        """Tasks of one group are done in order, by one worker."""
        return self.source.session_id

    def count_malformed(self) -> None:
        self.progress.malformed += 1

    def skipped(self) -> str:
        return f"skipped {self.progress.malformed} malformed record(s) in {self.source.path}."


class Payload(msgspec.Struct, tag=True):
    """An entry of the spool."""

    name: str
    tally: SkipCounts = msgspec.field(default_factory=SkipCounts)
    problem: str | None = None
    is_unread: bool = False
    """The problem is the disk's or the system's, and says nothing of the payload."""

    @property
    def path(self) -> Path:
        return Path(spool_folder(), self.name)

    @property
    def size(self) -> int:
        return spool.size_of(self.name)

    @property
    def group(self) -> str:
        """A later hook call can correct an earlier one. OTLP may come in any order anyway."""
        hooks = spool.HEADER + b"hooks "
        with suppress(OSError), self.path.open("rb", buffering=0) as file:
            if file.read(len(hooks)) == hooks:
                return "hooks"
        return self.name

    def count_malformed(self) -> None:
        self.tally.malformed += 1


Task = ReadJob | Payload


class Assignment(msgspec.Struct):
    jobs: list[Task]
    capture: Capture


class Extracted(msgspec.Struct):
    batch: StagedBatch
    done: list[Task]
    """The jobs whose last events are in this batch or an earlier one."""
