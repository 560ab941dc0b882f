"""Queues on disk the input that cannot be read again, until a round has stored it.

An entry is a file, which is written under a scratch name, flushed and renamed. Its first line is
`beacon-spool 1 KIND`, and the payload follows as it came. Every hook call loads this module, so it
imports next to nothing.

Listing a large spool is slow, so each writer notes the spool's size in a file, with the folder's
modification time. The next writer lists the folder only if something else has changed it since.
Writers take turns by locking that file, so that together they cannot pass the limits.
"""

import _thread
import os
import time

from .atomic import flush, make_private, write_atomically
from .layout import spool_folder, spool_size_path

MAX_BYTES = 2 << 30
MAX_ENTRIES = 200_000
HEADER = b"beacon-spool 1 "
ENDING = ".payload"

DELIVERED = "BeaconBriefDelivered"
"""The `hook_event_name` of the payload that says which session got a brief."""

_WAIT_SECONDS = 1.0
_NOTE_BYTES = 80
_THREAD_LOCK = _thread.allocate_lock()
"""The file's lock belongs to the whole process, so the receivers' threads need this one too."""


class SpoolFull(OSError):
    """The spool has reached its limit of size or of entries."""


def entries() -> list[str]:
    """Return the names of the waiting entries, oldest first."""
    try:
        return sorted(name for name in os.listdir(spool_folder()) if name.endswith(ENDING))
    except FileNotFoundError:
        return []


def size_of(name: str) -> int:
    """Return the payload's size. It is in the name, so a listing is enough to measure the spool."""
    size = name.removesuffix(ENDING).rpartition("-")[2]
    return int(size) if size.isdigit() else 0


def received_at(name: str) -> float:
    """Return the Unix time at which the entry was written, from its name."""
    return int(name.partition("-")[0]) / 1e9


def put(kind: str, payload: bytes) -> None:
    """Add an entry, and return only once it would survive a power cut."""
    make_private(folder := spool_folder())
    with _THREAD_LOCK, _SizeNote() as note:
        size = note.read()
        # A note is too high if a round removed entries while it was written.
        if not size or not _has_room(*size, payload):
            waiting = entries()
            size = len(waiting), sum(map(size_of, waiting))
        if not _has_room(*size, payload):
            raise SpoolFull(
                f"the spool is at its limit of {MAX_BYTES >> 30} GiB or {MAX_ENTRIES:,} payloads. "
                "`beacon doctor` says why it is not being drained"
            )
        name = f"{time.time_ns():020d}-{os.urandom(4).hex()}-{len(payload)}"
        try:
            _write(name, kind, payload)
        except FileNotFoundError:
            # A round in another container cannot see this process, and removed its file as
            # abandoned.
            _write(name, kind, payload)
        note.write(size[0] + 1, size[1] + len(payload))
    flush(folder)


def _has_room(count: int, size: int, payload: bytes) -> bool:
    return count < MAX_ENTRIES and size + len(payload) <= MAX_BYTES


def _write(name: str, kind: str, payload: bytes) -> None:
    make_private(folder := spool_folder())
    header = b"%s%s\n" % (HEADER, kind.encode())
    write_atomically(os.path.join(folder, name + ENDING), header, payload)


class _SizeNote:
    """A context manager that locks the file in which the spool's size is noted.

    No payload may be lost for the sake of that file. If it cannot be used, or a writer that is
    suspended keeps it locked, there is simply no note.
    """

    def __enter__(self) -> "_SizeNote":
        self._file = -1
        try:
            make_private(os.path.dirname(spool_size_path()))
            self._file = os.open(spool_size_path(), os.O_RDWR | os.O_CREAT, 0o600)
            self._is_locked = _lock(self._file)
        except OSError:
            self._is_locked = False
        return self

    def __exit__(self, *_: object) -> None:
        if self._file >= 0:
            os.close(self._file)

    def read(self) -> tuple[int, int] | None:
        """Return the number of entries and of their bytes, unless the folder has changed since."""
        if not self._is_locked:
            return None
        try:
            changed_at, count, size = map(int, os.pread(self._file, _NOTE_BYTES, 0).split())
            return (count, size) if changed_at == os.stat(spool_folder()).st_mtime_ns else None
        except (OSError, ValueError):
            return None

    def write(self, count: int, size: int) -> None:
        if not self._is_locked:
            return
        try:
            note = b"%d %d %d" % (os.stat(spool_folder()).st_mtime_ns, count, size)
            os.pwrite(self._file, note.ljust(_NOTE_BYTES), 0)
        except OSError:
            return


def _lock(file: int) -> bool:
    """Lock the file, and return whether that was possible in time."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            os.lockf(file, os.F_TLOCK, 0)
            return True
        except (BlockingIOError, PermissionError):
            time.sleep(0.001)
    return False
