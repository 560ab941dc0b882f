"""Keep track of the files that the store has moved between to get out of a client's way.

Each is `beacon.duckdb.copies/<time>/beacon.duckdb`, and `beacon.duckdb` links to the current one.
The file keeps its name, since DuckDB names the catalog after it. A mark in a copy's folder says
that Beacon may remove it. A copy without a mark is never removed.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ..core import log
from ..core.fs.atomic import make_private
from ..core.fs.layout import copies_folder, store_path, wal_path
from ..core.fs.state import CacheFile, load_state, save_state
from ..core.model.times import now
from .clients import holder_of
from .database_copies import backup_path
from .file_header import FileHeader

State = Literal["unfinished", "replaced", "own_tables", "unreadable", "unlinked"]
"""Whether a copy is being made, or waits to be removed, or else why it is kept."""

_MARK = "copy.json"


class Mark(CacheFile, kw_only=True):
    version: int = 1
    state: State = "unlinked"
    signature: str = ""
    """The signature that the file had when the store moved on from it."""

    @classmethod
    def of(cls, copy: Path) -> "Mark":
        return load_state(copy.with_name(_MARK), cls)

    def save(self, copy: Path) -> None:
        save_state(copy.with_name(_MARK), self)


def current_file() -> Path:
    return Path(os.path.realpath(store_path()))


def resting_place() -> Path:
    """Return where the store's file is while no client is in the way.

    That is `beacon.duckdb`, unless the user has made that a link, as to another disk.
    """
    real = current_file()
    link = real.parent.parent.with_name(real.name) if len(real.parents) > 2 else real
    is_a_copy = real.parent.parent == copies_folder(link) and os.path.realpath(link) == str(real)
    return link if is_a_copy else real


def other_copies() -> list[Path]:
    """List every copy but the current one. A copy's file may be missing."""
    names = {store_path().parent.resolve() / store_path().name, resting_place()}
    found = (
        folder / name.name for name in names for folder in copies_folder(name).glob("[0-9]*T*/")
    )
    return sorted(copy for copy in found if copy.parent not in current_file().parents)


def new_copy(mark: Mark) -> Path:
    """Make and mark the folder for a copy, and return the path that its file is to have."""
    place = resting_place()
    copy = copies_folder(place) / f"{now():%Y%m%dT%H%M%S}-{os.urandom(3).hex()}" / place.name
    make_private(copy.parent)
    mark.save(copy)
    return copy


def remove_copy(copy: Path) -> None:
    log.debug("removing the copy %s", copy)
    # The file goes first, since one that had lost its mark would be kept.
    copy.unlink(missing_ok=True)
    shutil.rmtree(copy.parent, ignore_errors=True)


def logs_by_name() -> list[Path]:
    """List the write-ahead logs that are named after a link to the store, not after its file.

    DuckDB 1.4 writes these, and so does any client that opened the store before it became a link.
    """
    names = dict.fromkeys((store_path(), resting_place()))
    return [wal_path(name) for name in names if wal_path(name).exists()]


def settle() -> None:
    """Clear up after an interrupted move, and put each log beside the file that it belongs to.

    The caller must hold the store's lock exclusively.
    """
    current, has_store = current_file(), store_path().exists()
    if store_path().is_symlink() and not has_store:
        return  # Its disk is not mounted.
    if current != resting_place():
        current.with_name(_MARK).unlink(missing_ok=True)
    for copy in other_copies():
        state = Mark.of(copy).state
        if not has_store:
            # The link was deleted or moved by hand, so this may be the only copy of the data.
            if state in ("unfinished", "replaced"):
                Mark().save(copy)
        elif state == "unfinished" or (copy.exists() and copy.samefile(current)):
            remove_copy(copy)
    files = [file for file in (current, *other_copies()) if file.is_file()]
    # This is asked first, since a client could leave a log and then die at any moment.
    free = [file for file in files if holder_of(file) is None]
    for found in logs_by_name():
        with suppress(FileNotFoundError):  # Its client removes it at each checkpoint.
            if not found.stat().st_size:
                continue  # Its client has yet to write the header that shows whose it is.
            owner = next((file for file in files if FileHeader.of(file).owns(found)), None)
            if owner is None:
                _set_aside(found)
            elif owner in free and _is_stale(found, owner):
                found.unlink()
            elif owner != current or owner in free:
                # A client that is alive goes on writing to the log under its new name.
                shutil.move(found, wal_path(owner))
    for file in free:
        if _is_stale(wal_path(file), file):
            wal_path(file).unlink(missing_ok=True)


def _set_aside(found: Path) -> None:
    """Move a log whose database is gone out of the way, since DuckDB would refuse the store."""
    if store_path().exists() and os.path.realpath(found) != str(wal_path(current_file())):
        shutil.move(found, wal_path(backup_path(f"left-behind-{now():%Y%m%dT%H%M%S.%f}")))


def _is_stale(found: Path, file: Path) -> bool:
    """Return whether a log outlived a checkpoint, as its client knew it by another name."""
    # DuckDB recovers by itself from a crash during a checkpoint, which leaves a second log.
    has_second_log = found.with_suffix(".wal.checkpoint").exists()
    return FileHeader.of(file).is_ahead_of(found) and not has_second_log
