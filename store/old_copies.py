"""List the files that the store has moved on from, and remove them once they are free."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.atomic import flush
from ..core.fs.files import remove_abandoned
from ..core.fs.layout import copies_folder, lock_path, store_path, wal_path
from ..core.fs.locks import is_locked
from .clients import HeldByClient, clients_kept_out, describe_holder, holder_of
from .copy_folders import (
    Mark,
    current_file,
    logs_by_name,
    other_copies,
    remove_copy,
    resting_place,
    settle,
)
from .file_header import signature
from .locks import reading, store_lock

Reason = Literal["own_tables", "unreadable", "unlinked"]

_REASONS: dict[Reason, str] = {
    "own_tables": "it has tables or views of yours that the store lacks",
    "unreadable": "it was written to, and Beacon cannot read it to look for tables of yours",
    "unlinked": "beacon.duckdb was deleted, moved or replaced while it was a link",
}


class OldCopy(msgspec.Struct):
    path: str
    bytes: int
    held_by: str | None
    """A program that has it open, in words."""
    pid: int | None
    kept_because: Reason | None
    """Why Beacon leaves it for the user to delete. Without a reason, it goes once it is free."""

    def describe(self) -> str:
        if self.kept_because:
            held = f", open in {self.held_by}," if self.held_by else ""
            return f"kept{held} since {_REASONS[self.kept_because]}. Delete it when you are done."
        if self.held_by:
            return f"held open by {self.held_by}. A sync removes it once it is closed."
        return "free. The next sync removes it, unless it has tables of yours."


def old_copies() -> list[OldCopy]:
    found: list[OldCopy] = []
    for copy in other_copies():
        with suppress(FileNotFoundError):
            state, pid = Mark.of(copy).state, holder_of(copy)
            held_by = None if pid is None else describe_holder(pid)
            why = None if state in ("unfinished", "replaced") else state
            found.append(OldCopy(str(copy), copy.stat().st_size, held_by, pid or None, why))
    return found


def remove_free_copies() -> None:
    """Remove the old copies that are free, and make the store a plain file again if none is held.

    The caller must hold the round's lock. A failure is only logged, since the next round tries
    again, and `old_copies` lists what is left.
    """
    try:
        remove_abandoned(current_file().parent, f".{current_file().name}.")
        free = [copy for copy in other_copies() if holder_of(copy) is None and _is_due(copy)]
        if free or logs_by_name() or _can_be_plain():
            with store_lock(shared=False):
                settle()
            for copy in free:
                with suppress(HeldByClient):
                    _remove_or_keep(copy)
            with store_lock(shared=False), suppress(HeldByClient):
                _make_plain()
        for name in (store_path(), resting_place()):
            with suppress(OSError):  # It still has copies.
                copies_folder(name).rmdir()
    except (BeaconError, OSError) as error:
        log.failure("cannot remove the store's old copies", error)


def _is_due(copy: Path) -> bool:
    return Mark.of(copy).state in ("unfinished", "replaced") or _is_emptied(copy)


def _is_emptied(copy: Path) -> bool:
    """Return whether the user has taken the file away, and put nothing else in its folder."""
    return not os.path.lexists(copy) and len(os.listdir(copy.parent)) <= 1


def _remove_or_keep(copy: Path) -> None:
    mark = Mark.of(copy)
    if not copy.exists():
        # A move that is under way has the store's lock, and its copy may have no file yet.
        with store_lock(shared=False):
            if not copy.exists():
                remove_copy(copy)
    elif mark.state == "replaced":
        was_written = signature(copy) != mark.signature or wal_path(copy).exists()
        if was_written and (why := _reason_to_keep(copy)):
            Mark(state=why).save(copy)
            return
        with clients_kept_out(copy):
            remove_copy(copy)


def _reason_to_keep(copy: Path) -> Reason | None:
    from . import engine
    from .connection import open_as_it_is, read_format
    from .user_objects import user_objects

    try:
        # Opening it for writing folds its log into it, so the user has only one file to take.
        with open_as_it_is(copy, to_write=True) as database:
            with suppress(engine.Error, ValueError, BeaconError):  # The client may have changed it.
                read_format(database, copy)
            theirs = user_objects(database)
    except (engine.Error, ValueError) as error:
        log.failure(f"cannot read {copy}", error)
        return "unreadable"
    if not theirs:
        return None
    with reading() as database:
        carried_over = user_objects(database)
    return "own_tables" if any(carried_over.get(name) != theirs[name] for name in theirs) else None


def _can_be_plain() -> bool:
    """Return whether the store is a link, and no client is left that could use a log by name."""
    current = current_file()
    return (
        current != resting_place()
        and not wal_path(current).exists()
        and all(holder_of(file) is None for file in (current, *other_copies()))
        and not is_locked(lock_path("clients"))
    )


def _make_plain() -> None:
    if not _can_be_plain():
        return
    settle()
    current, place = current_file(), resting_place()
    with clients_kept_out(current):
        if wal_path(current).exists() or any(each.stat().st_size for each in logs_by_name()):
            return
        current.replace(place)
        flush(place.parent)
        remove_copy(current)
