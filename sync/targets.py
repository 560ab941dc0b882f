"""Define what a poll is asked to read, and what it reports."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ..core.fs.layout import cursors_path
from ..runtimes.base.spec import Runtime

if TYPE_CHECKING:
    from .watched import Watched


class Target(NamedTuple):
    """A runtime to poll, with the folder to search and the file that holds its cursors."""

    runtime: Runtime
    root: Path
    cursors: Path
    only: Collection[str] | None = None
    """The ids of the only sessions to poll, along with their subagents, or None for all."""
    watched: "Watched | None" = None
    """What earlier polls found, if this process is told of changes."""

    @classmethod
    def of(
        cls, runtime: Runtime, root: Path | None = None, cursors: Path | None = None
    ) -> "Target":
        """Make a target, with the runtime's default paths for those that are not given."""
        root = Path(os.path.abspath(root or runtime.root()))
        return cls(runtime, root, cursors or cursors_path(runtime.name))

    def existing_places(self) -> list[Path]:
        """Return those of the runtime's folders and files that exist on this machine."""
        return [place for place in self.runtime.places(self.root) if os.path.exists(place)]


class Report(msgspec.Struct):
    """What one poll found for one runtime."""

    harness: str
    sessions: int = 0
    sessions_changed: int = 0
    events_emitted: int = 0
    malformed_lines: int = 0
    partial_sessions: int = 0
    problems: list[str] = []
    """The errors for the sources that could not be read. The next poll tries them again."""
    warnings: list[str] = []
