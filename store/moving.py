"""Move the store to a new copy of its file when a client has the file open.

The client keeps the old file, and `old_copies` removes that once it is free. Everything here needs
the store's lock to be held exclusively.
"""

import errno
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from ..core import log
from ..core.errors import reason
from ..core.fs.atomic import flush
from ..core.fs.files import cannot_write, replace_file
from ..core.fs.layout import has_moved, lock_path, store_path, wal_path
from ..core.fs.locks import Busy, is_locked
from . import engine
from .clients import HeldByClient, borrowed, describe_holder, holder_of
from .connection import open_as_it_is, read_format
from .copy_folders import (
    Mark,
    current_file,
    logs_by_name,
    new_copy,
    remove_copy,
    resting_place,
    settle,
)
from .file_header import FileHeader, renew_identifier, signature
from .memory import raise_if_out_of_memory
from .stamp import Stamp

_GRACE_SECONDS = 0.5
"""How long a client has to close the store before it is copied."""
_TIMEOUT_SECONDS = 4
_MIN_ATTEMPTS = 3
_CHUNK_BYTES = 1 << 20

T = TypeVar("T")


class _BadCopy(Exception):
    """The copy cannot be trusted. The message completes a sentence about the client."""


def despite_clients(attempt: Callable[[], T], *, to_write: bool = True) -> T:
    """Return the result of `attempt`, moving the store whenever that raises `HeldByClient`."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    what_it_did = ""
    for number in count():
        _settle()
        with suppress(HeldByClient):
            if not (to_write and _has_queries()):
                return attempt()
        if number >= _MIN_ATTEMPTS and time.monotonic() > deadline:
            break
        what_it_did = "opened it each time that Beacon had moved to a copy"
        try:
            if number or not _is_closed_soon():
                _move()
        except _BadCopy as fault:
            log.debug("discarding a copy of the store, which cannot be trusted")
            what_it_did = str(fault)
            time.sleep(0.1)
        except OSError as error:
            raise _cannot_copy(error) from error
    raise Busy(
        f"{_held_open()}, which {what_it_did}. Nothing is lost: the next sync catches up once that "
        "program has finished writing, or has closed the store."
    )


def _has_queries() -> bool:
    """Return whether Beacon is reading the store as a client somewhere.

    DuckDB's own lock does not tell: a process loses it when any of its threads closes the store.
    """
    # Asking also creates the lock's file, which a query needs even if the folder turns read-only.
    return is_locked(lock_path("clients")) and store_path().exists()


def _settle() -> None:
    try:
        if has_moved():
            settle()
    except OSError as error:
        raise cannot_write(Path(error.filename or store_path()), error) from error


def _is_closed_soon() -> bool:
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.02)
        if holder_of(current_file()) is None and not _has_queries():
            return True
    return False


def _move() -> None:
    """Copy the store, and point its name at the copy. Until that last step, nothing has changed."""
    old, place, stamp = current_file(), resting_place(), Stamp.load()
    before, was_current = signature(old), stamp.is_current()
    if shutil.disk_usage(old.parent).free < old.stat().st_size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    new = new_copy(Mark(state="unfinished"))
    try:
        with log.timed(f"copying {old} to {new}, since a client has it open"):
            has_log = _copy(old, new)
        if signature(old) != before:
            raise _BadCopy("wrote to it during every attempt to copy it")
        _check_and_finish(new)
        # With a log, the file alone does not show whether the client has written anything since.
        mark = Mark(state="replaced", signature="" if has_log else before)
        if old == place:
            os.link(old, kept := new_copy(mark))
            _flush_names(kept)
        else:
            mark.save(old)
        link = new.with_name("link")
        link.symlink_to(new.relative_to(place.parent))
        link.replace(place)
    finally:
        if current_file() != new:
            remove_copy(new)
            settle()
    flush(place.parent)
    # The queries that hold this lock are reading the old file. Later ones need a new lock.
    replace_file(lock_path("clients"), b"")
    if was_current and not has_log:
        stamp.closed()


def _copy(old: Path, new: Path) -> bool:
    """Copy the file and its write-ahead log, and return whether it has one.

    The log may have the last commits of a Beacon that crashed. It is copied first, since it can
    refer to blocks of the file. DuckDB ignores a commit of which the copy has only a part.
    """
    header = FileHeader.of(old)
    logs = [*filter(header.owns, logs_by_name()), wal_path(old)]
    found = next((each for each in logs if each.exists() and not header.is_ahead_of(each)), None)
    if found:
        try:
            shutil.copyfile(found, wal_path(new))
        except FileNotFoundError:
            raise _BadCopy("wrote to it during every attempt to copy it") from None
    new.touch(0o600)
    with borrowed(old) as source, new.open("wb") as target:
        while chunk := os.pread(source, _CHUNK_BYTES, target.tell()):
            target.write(chunk)
    return bool(found)


def _check_and_finish(new: Path) -> None:
    """Fold the log into the copy, check that it opens as a store, and write it to the disk."""
    try:
        if wal_path(new).exists():
            with open_as_it_is(new, to_write=True) as database:
                database.run("CHECKPOINT")
            wal_path(new).unlink(missing_ok=True)
        renew_identifier(new)
        with open_as_it_is(new, to_write=False) as database:
            read_format(database, store_path())
    except (engine.Error, ValueError) as error:
        raise_if_out_of_memory(error, "check a copy of the store")
        if os.strerror(errno.ENOSPC) in str(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        cause = reason(error).rstrip(".")
        raise _BadCopy(f"has left it so that a copy does not open: {cause}") from error
    flush(new)
    _flush_names(new)


def _flush_names(copy: Path) -> None:
    for folder in copy.parents[:3]:
        flush(folder)


def _cannot_copy(error: OSError) -> Busy:
    folder = resting_place().parent
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        size = current_file().stat().st_size / 1e6
        cause, cure = (
            f"there is no room in {folder} for a copy of {size:,.1f} MB",
            "free some space",
        )
    else:
        cause, cure = f"Beacon cannot make a copy in {folder}", "check the folder's permissions"
    return Busy(
        f"{_held_open()}, and {cause}: {reason(error)}. Nothing is lost: close the store there or "
        f"{cure}, and the next sync catches up."
    )


def _held_open() -> str:
    return f"{store_path()} is held open by {describe_holder(holder_of(current_file()))}"
