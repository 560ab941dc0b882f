"""Remembers which files of each location have been pulled, and what went wrong there."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from ..core.config.destinations import Pull
from ..core.config.settings import Capture
from ..core.fs.layout import pull_folder
from ..core.fs.state import CacheFile, load_state, save_state
from ..core.model.event import SessionKey
from ..core.model.ids import fingerprint


class PullProgress(CacheFile, kw_only=True):
    """What has been read of one location. Reading a file again is only wasted work."""

    version: int = 1
    epoch: str = ""
    settings: str = ""
    """A hash of the settings that keep rows or text out. Files are read again when it changes."""
    read: dict[str, int] = {}
    """The size of each file that has been read, by its key."""
    failed: dict[str, tuple[int, str]] = {}
    """The size of each file that could not be read, and the cause."""
    unplaced: dict[str, set[SessionKey]] = {}
    """By file, the sessions that `exclude` kept out only because their directory was unknown."""
    machines: set[str] = set()
    last_pulled_at: datetime | None = None
    error: str | None = None

    @classmethod
    def load(cls, pull: Pull, epoch: str, capture: Capture) -> "PullProgress":
        """Read the progress, or start again if the store or the settings have changed."""
        progress = load_state(_path(pull), cls)
        settings = fingerprint(f"{capture.retention} {capture.exclude} {capture.exclude_unknown}")
        if (progress.epoch, progress.settings) == (epoch, settings):
            return progress
        return cls(epoch=epoch, settings=settings)

    def save(self, pull: Pull) -> None:
        if self != load_state(_path(pull), PullProgress):
            save_state(_path(pull), self)

    def problem(self) -> str | None:
        """Return what went wrong at the location itself and with its files, if anything did."""
        problems = [self.error] if self.error else []
        if self.failed:
            key, (_, cause) = min(self.failed.items())
            problems.append(
                f"{len(self.failed):,} file(s) cannot be read, such as {key}: {cause}. The others "
                "were pulled, and these are tried again. If one stays damaged, move it away."
            )
        return " ".join(problems) or None


class PullStatus(msgspec.Struct):
    location: str
    is_checked: bool
    """This is false until a sync has looked at the location."""
    files: int
    """The number of the location's files that have been read."""
    machines: int
    """The number of other stores whose files have been read."""
    last_pulled_at: datetime | None
    """When a new file was last read."""
    last_error: str | None

    @property
    def summary(self) -> str:
        if not self.is_checked:
            return "no sync has looked at it yet"
        if not self.files:
            return "no other machine's files have been read yet"
        return f"{self.files:,} file(s) read, from {self.machines:,} other store(s)"


def pull_statuses(pulls: Sequence[Pull]) -> list[PullStatus]:
    return [
        PullStatus(
            *(pull.location, bool(progress.epoch), len(progress.read), len(progress.machines)),
            *(progress.last_pulled_at, progress.problem()),
        )
        for pull in pulls
        for progress in [load_state(_path(pull), PullProgress)]
    ]


def notifying_origins(pulls: Sequence[Pull]) -> set[str]:
    """Return the ids of the stores whose events may send alerts to this machine's sinks."""
    notifying = (load_state(_path(pull), PullProgress) for pull in pulls if pull.notify)
    return {machine for progress in notifying for machine in progress.machines}


def _path(pull: Pull) -> Path:
    return pull_folder() / f"{fingerprint(pull.location)}.json"
