"""Load and save a runtime's cursors, so that saving a few changes writes little.

The main file holds the cursors that changed last, and names the *parts* that hold the others. A
part is never changed. If one of its cursors changes, they all return to the main file, whose oldest
cursors then go into a new part. Replacing the main file is thus the one step that takes effect, and
a crash leaves the cursors either as they were or as they were meant to be.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..core.fs.files import remove_abandoned
from ..core.fs.layout import cursor_parts_folder
from ..core.fs.state import CacheFile, load_state, save_state
from .cursors import Cursor, Cursors

_PART_BYTES = 64_000
_BYTES_BESIDE_STATE = 150


class _Part(CacheFile, kw_only=True):
    version: int = 1
    sources: dict[str, Cursor] = {}


class CursorFiles:
    """The files of one runtime's cursors. An instance that is kept reads each part only once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parts: dict[str, dict[str, Cursor]] = {}
        self._recent: dict[str, Cursor] = {}

    def load(self) -> Cursors:
        """Return all the cursors. Those of a part that cannot be read are left out."""
        cursors = load_state(self._path, Cursors)
        while not self._load_parts(cursors.parts):
            # A sync may have replaced the part after this process read the main file.
            before, cursors = cursors, load_state(self._path, Cursors)
            if cursors.parts == before.parts:
                cursors.parts, cursors.surveyed, cursors.settled = list(self._parts), False, None
        self._recent, cursors.sources = cursors.sources, {}
        for part in (*self._parts.values(), self._recent):
            cursors.sources.update(part)
        return cursors

    def save(self, cursors: Cursors, changed: Collection[str] = ()) -> None:
        """Save the cursors. `changed` has the keys that were set or deleted since the last save.

        Cursors that were not loaded from these files name no parts, and are saved whole.
        """
        kept: dict[str, dict[str, Cursor]] = {}
        keys = list(self._recent if cursors.parts else cursors.sources)
        moved = set(changed)
        for name in cursors.parts:
            if self._parts[name].keys().isdisjoint(moved):
                kept[name] = self._parts[name]
            else:
                keys += self._parts[name]
        recent: dict[str, Cursor] = {}
        size = 0
        for key in [*(key for key in keys if key not in moved), *sorted(moved)]:
            if not (cursor := cursors.sources.get(key)):
                continue
            length = len(key) + len(cursor.state) + _BYTES_BESIDE_STATE
            if recent and size + length > _PART_BYTES:
                kept[self._save_part(recent)] = recent
                recent, size = {}, 0
            recent[key] = cursor
            size += length
        save_state(self._path, replace(cursors, sources=recent, parts=list(kept)))
        self._parts, self._recent, cursors.parts = kept, recent, list(kept)
        self._remove_unused_parts()

    def identity(self) -> object:
        """Return a value that changes whenever the cursors are saved."""
        with suppress(OSError):
            status = self._path.stat()
            return status.st_ino, status.st_size, status.st_ctime_ns

    def _load_parts(self, names: list[str]) -> bool:
        """Hold these parts and no others. Return False if one cannot be read."""
        known, self._parts = self._parts, {}
        for name in names:
            if part := known.get(name) or load_state(self._folder / name, _Part).sources:
                self._parts[name] = part
        return self._parts.keys() == set(names)

    def _save_part(self, sources: dict[str, Cursor]) -> str:
        name = f"{os.urandom(8).hex()}.json"
        save_state(self._folder / name, _Part(sources=sources))
        return name

    def _remove_unused_parts(self) -> None:
        with suppress(OSError):
            for name in os.listdir(self._folder) - self._parts.keys():
                if re.fullmatch(r"[0-9a-f]{16}\.json", name):
                    (self._folder / name).unlink()
            remove_abandoned(self._folder)

    @property
    def _folder(self) -> Path:
        return cursor_parts_folder(self._path)
