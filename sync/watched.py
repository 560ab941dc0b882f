"""Keep a runtime's sources and cursors between polls, for a process that is told what changed."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from ..core import log
from ..runtimes.base.reader import ChangeDetector, PathFinder, Source
from ..runtimes.base.spec import Runtime
from ..runtimes.registry import reader_of
from .cursor_files import CursorFiles
from .cursors import Cursors


class FinishedPoll(NamedTuple):
    """What a poll left when it had read every source that it knew."""

    cursors: Cursors
    saved_as: object
    """The identity of the cursors' main file, which shows whether another process has synced."""
    sessions: int
    partial_sessions: int


class Watched:
    """What is known of one runtime's folder, and which of its paths have changed since."""

    def __init__(self, runtime: Runtime, root: Path, cursors: Path) -> None:
        self.cursor_files = CursorFiles(cursors)
        self._finished: FinishedPoll | None = None
        self._runtime, self._root = runtime, root
        self._sources: dict[str, Source] | None = None
        self._problems: list[str] = []
        self._changed: set[str] = set()
        self._inodes: dict[str, tuple[int, int] | None] = {}

    def note_changes(self, paths: Collection[str] | None) -> None:
        """Note the paths that the system reported. None means that anything may have changed."""
        # A database has a quick check of its own, and changes through a log outside its place.
        if paths is None or isinstance(reader_of(self._runtime), ChangeDetector):
            self._sources = None
        else:
            places = tuple(f"{place}/" for place in self._runtime.places(self._root))
            self._changed.update(path for path in paths if f"{path}/".startswith(places))

    def note_finished(self, cursors: Cursors, sessions: int, partial_sessions: int) -> None:
        identity = self.cursor_files.identity()
        self._finished = FinishedPoll(cursors, identity, sessions, partial_sessions)

    def take_finished(self) -> FinishedPoll | None:
        """Return what the last poll left, unless it failed or the cursors were saved since."""
        finished, self._finished = self._finished, None
        return finished if finished and finished.saved_as == self.cursor_files.identity() else None

    def discover(self, problems: list[str]) -> tuple[dict[str, Source], dict[str, Source] | None]:
        """Return every source by its key, and those that changed, or None if all were listed."""
        sources, changed = self._sources, self._changed
        self._sources, self._changed = None, set()
        found = None if sources is None else self._sources_at(changed, sources)
        if sources is None or found is None:
            self._problems, self._inodes = [], {}
            reader, harness = reader_of(self._runtime), self._runtime.harness
            sources = {s.key: s for s in reader.discover(harness, self._root, self._problems)}
        else:
            sources.update(found)
        self._sources = sources
        problems += self._problems
        return sources, found

    def _sources_at(self, changed: set[str], known: dict[str, Source]) -> dict[str, Source] | None:
        """Return the sources at the changed paths, or None if all have to be listed."""
        if not changed:
            return {}
        reader, harness = cast(object, reader_of(self._runtime)), self._runtime.harness
        if not isinstance(reader, PathFinder):
            return None
        if any(path.endswith(reader.SIDE_FILES) for path in changed):
            return None
        if any(path in problem for problem in self._problems for path in changed):
            return None
        changed = changed | self._same_files_as(changed - known.keys(), known)
        problems: list[str] = []
        found = {s.key: s for s in reader.discover(harness, self._root, problems, changed)}
        # Any of the other paths may be a source or a folder that was removed or replaced.
        others = tuple(f"{p}/" for p in changed - found.keys() if not os.path.isfile(p))
        if problems or (
            others and any(f"{key}/".startswith(others) and key not in found for key in known)
        ):
            return None
        log.debug("%s: looked only at the %d path(s) that changed", harness, len(changed))
        return found

    def _same_files_as(self, paths: set[str], known: dict[str, Source]) -> set[str]:
        """Return the sources that these paths also name, since the system reports only one name."""
        if not (inodes := set(filter(None, map(_inode_of, paths)))):
            return set()
        self._inodes |= {key: _inode_of(key) for key in known.keys() - self._inodes.keys()}
        return {key for key, inode in self._inodes.items() if inode in inodes}


def _inode_of(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
