"""Lets the process exit safely while a destination's thread is still working.

Python stops such a thread wherever it is, and inside DuckDB that aborts the whole process. So the
exit waits until each thread is only waiting for a disk or the network.
"""

import atexit
import threading
from collections.abc import Generator
from contextlib import contextmanager
from importlib import import_module

_TIMEOUT_SECONDS = 60
_lock_of_thread: dict[int, threading.Lock] = {}


@contextmanager
def delaying_exit() -> Generator[None]:
    """Make the process's exit wait for this block."""
    try:
        with _lock_of_thread.setdefault(threading.get_ident(), threading.Lock()):
            yield
    finally:
        if not threading.main_thread().is_alive() and threading.current_thread().daemon:
            # Libraries fail once the exit has begun, and even freeing a connection enters DuckDB.
            threading.Event().wait()


@contextmanager
def allowing_exit() -> Generator[None]:
    """Let the process exit during this block, which lies inside `delaying_exit`.

    If the exit has begun by the end of the block, the thread goes no further.
    """
    lock = _lock_of_thread.get(threading.get_ident())
    if not (lock and lock.locked()):
        yield
        return
    lock.release()
    try:
        yield
    finally:
        lock.acquire()


def _pause_every_thread() -> None:
    """Wait until each thread is at a safe place, and keep it there."""
    held: set[int] = set()
    while threads := _lock_of_thread.copy().keys() - held:
        for thread in threads:
            _lock_of_thread[thread].acquire(timeout=_TIMEOUT_SECONDS)
        held |= threads


# The exit handler that is registered last runs first. Ours must run before DuckDB's, which closes
# the connections that are in use.
import_module("duckdb")
atexit.register(_pause_every_thread)
