"""Find out whether a client, such as a DuckDB shell or a notebook, has a database file open.

DuckDB uses POSIX record locks. They belong to a process, which cannot see its own, and which loses
them on closing any descriptor of the file. A notebook may have the store open and call Beacon too,
so this module also looks at this process's descriptors, and takes care over closing its own.
"""

import fcntl
import os
import struct
import sys
import threading
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

# The fields of `struct flock`, and the places of `l_type` and `l_pid` among them.
_FLOCK, _TYPE, _PID = ("qqihh", 3, 2) if sys.platform == "darwin" else ("hhqqi0q", 0, 4)

_unclosed: set[int] = set()
"""Descriptors that cannot be closed yet, since a client in this process would lose its lock."""
_unclosed_lock = threading.RLock()


class HeldByClient(Exception):
    """A client has the file open in a way that rules out what Beacon wants to do with it."""


@contextmanager
def borrowed(path: Path) -> Generator[int]:
    """Yield a descriptor for `os.pread`, without making this process lose a lock on the file."""
    with _unclosed_lock:
        status = path.stat()
        same = [each for each in _unclosed if os.path.samestat(os.fstat(each), status)]
        descriptor = same[0] if same else os.open(path, os.O_RDONLY)
        _unclosed.add(descriptor)
        try:
            yield descriptor
        finally:
            for each in [each for each in _unclosed if not _modes_here(os.fstat(each))]:
                _unclosed.remove(each)
                os.close(each)


def holder_of(path: Path) -> int | None:
    """Return the pid of a process that has the file open, or None if it is free or missing.

    The pid is 0 if the system does not tell it, as for a process in another container.
    """
    fields = [0] * 5
    fields[_TYPE] = fcntl.F_WRLCK
    with suppress(FileNotFoundError):
        if _modes_here(path.stat()):
            return os.getpid()
        with borrowed(path) as descriptor:
            answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack(_FLOCK, *fields))
        found = struct.unpack(_FLOCK, answer)
        if found[_TYPE] != fcntl.F_UNLCK:
            return max(found[_PID], 0)
    return None


def is_open_here(path: Path, *, to_write: bool) -> bool:
    """Return whether a client in this process rules out opening the file in that way."""
    try:
        modes = _modes_here(path.stat())
    except OSError:
        return False
    return bool(modes) if to_write else os.O_RDWR in modes


def describe_holder(pid: int | None) -> str:
    import psutil

    if not pid:
        return "another program"
    try:
        return f"process {pid} ({psutil.Process(pid).name()})"
    except psutil.Error:
        return f"process {pid}"


@contextmanager
def clients_kept_out(path: Path) -> Generator[None]:
    """Lock the file as a writer does. Raise `HeldByClient` if a client has it open."""
    if is_open_here(path, to_write=True):
        raise HeldByClient
    with path.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise HeldByClient from None
        yield


def _modes_here(status: os.stat_result) -> set[int]:
    """Return the access modes in which the rest of this process has that file open."""
    modes: set[int] = set()
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - _unclosed:
        with suppress(OSError):  # It has been closed since, as the one that listed them has.
            if os.path.samestat(os.fstat(descriptor), status):
                modes.add(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE)
    return modes
