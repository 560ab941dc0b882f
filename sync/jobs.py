"""Define the tasks that are sent to a reading process, and the results that it sends back."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from ..core.config.settings import Capture
from ..core.fs import spool
from ..core.fs.layout import spool_folder
from ..runtimes.base.reader import Progress, Source
from ..runtimes.base.skip_counts import SkipCounts
from ..store.batch import StagedBatch


class ReadJob(msgspec.Struct, tag=True):
    """The task of reading one source from its cursor. The reader writes its results into it."""

    source: Source
    progress: Progress
    session_id: str | None = None
    """The session id that the records gave, if it is not the one in the file's name."""
    problem: str | None = None
    old_until: datetime | None = None
    """If an older reader has read this source, events up to this time do not count as new."""
    has_place: bool = False
    """Whether the reading showed where the session ran, or continues an earlier one."""

    @property
    def path(self) -> str:
        """The source's path, followed by its part if the file holds several sessions."""
        return self.source.key

    @property
    def size(self) -> int:
        return self.source.size

    @property
    def group(self) -> str:
        """The task's group. One worker does all the tasks of a group, in order."""
        return self.source.session_id

    def count_malformed(self) -> None:
        self.progress.malformed += 1

    def malformed_warning(self) -> str:
        """Return the warning about this source's malformed records."""
        return f"skipped {self.progress.malformed} malformed record(s) in {self.source.path}."


class Payload(msgspec.Struct, tag=True):
    """The task of decoding one entry of the spool."""

    name: str
    tally: SkipCounts = msgspec.field(default_factory=SkipCounts)
    problem: str | None = None
    is_unread: bool = False
    """Whether the file could not be read at all, in which case the payload may still be valid."""

    @property
    def path(self) -> Path:
        return Path(spool_folder(), self.name)

    @property
    def size(self) -> int:
        return spool.size_of(self.name)

    @property
    def group(self) -> str:
        """The task's group. All hook calls share one, since a call can correct an earlier one.

        OTLP may arrive in any order anyway, so each such payload is a group of its own.
        """
        hooks = spool.HEADER + b"hooks "
        with suppress(OSError), self.path.open("rb", buffering=0) as file:
            if file.read(len(hooks)) == hooks:
                return "hooks"
        return self.name

    def count_malformed(self) -> None:
        self.tally.malformed += 1


Task = ReadJob | Payload


class Assignment(msgspec.Struct):
    """The tasks for one reading process, with the capture settings that apply to them."""

    jobs: list[Task]
    capture: Capture


class Extracted(msgspec.Struct):
    """A batch that is ready to commit, with the tasks that it completes."""

    batch: StagedBatch
    done: list[Task]
    """The jobs whose last events are in this batch or an earlier one."""
