"""Keep a runtime's sources and cursors between polls, for a process that is told what changed."""

import os
from collections.abc import Collection
from pathlib import Path

from ..core import log
from ..runtimes.base.reader import ChangeDetector, PathFinder, Source
from ..runtimes.base.spec import Runtime
from ..runtimes.registry import reader_of
from .cursor_files import CursorFiles


class Watched:
    """What is known of one runtime's folder, and which of its paths have changed since."""

    def __init__(self, runtime: Runtime, root: Path, cursors: Path) -> None:
        self.cursor_files = CursorFiles(cursors)
        self._runtime, self._root = runtime, root
        self._sources: dict[str, Source] | None = None
        self._problems: list[str] = []
        self._changed: set[str] = set()

    def note_changes(self, paths: Collection[str] | None) -> None:
        """Note the paths that the system reported. None means that anything may have changed."""
        # A database has a quick check of its own, and changes through a log outside its place.
        if paths is None or isinstance(reader_of(self._runtime), ChangeDetector):
            self._sources = None
        else:
            places = tuple(f"{place}/" for place in self._runtime.places(self._root))
            self._changed.update(path for path in paths if f"{path}/".startswith(places))

    def discover(self, problems: list[str]) -> tuple[dict[str, Source], bool]:
        """Return every source by its key, and whether they were all listed just now."""
        sources, changed = self._sources, self._changed
        self._sources, self._changed = None, set()
        is_listed = False
        if sources is None or (changed and not self._update(sources, changed)):
            self._problems, is_listed = [], True
            reader, harness = reader_of(self._runtime), self._runtime.harness
            sources = {s.key: s for s in reader.discover(harness, self._root, self._problems)}
        self._sources = sources
        problems += self._problems
        return sources, is_listed

    def _update(self, sources: dict[str, Source], changed: set[str]) -> bool:
        """Look only at the changed paths. Return False if that is not enough."""
        reader, harness = reader_of(self._runtime), self._runtime.harness
        if not isinstance(reader, PathFinder):
            return False
        if any(path.endswith(reader.SIDE_FILES) for path in changed):
            return False
        if any(path in problem for problem in self._problems for path in changed):
            return False
        problems: list[str] = []
        found = {s.key: s for s in reader.discover(harness, self._root, problems, changed)}
        # Any of the other paths may be a source or a folder that was removed or replaced.
        others = tuple(f"{p}/" for p in changed - found.keys() if not os.path.isfile(p))
        if problems or (
            others and any(f"{key}/".startswith(others) and key not in found for key in sources)
        ):
            return False
        log.debug("%s: looked only at the %d path(s) that changed", harness, len(changed))
        sources.update(found)
        return True
