"""Letting the process end while a destination's thread is still at work.

Python ends such a thread where it stands, and inside DuckDB that aborts the whole process. So the
exit waits until each thread is at a place where it only waits for a disk or the network.
"""

import atexit
import threading
from collections.abc import Generator
from contextlib import contextmanager
from importlib import import_module

_TIMEOUT_SECONDS = 60
_at_work: dict[int, threading.Lock] = {}


@contextmanager
def delaying_exit() -> Generator[None]:
    try:
        with _at_work.setdefault(threading.get_ident(), threading.Lock()):
            yield
    finally:
        if not threading.main_thread().is_alive() and threading.current_thread().daemon:
            # Libraries fail once the exit has begun, and even freeing a connection enters DuckDB.
            threading.Event().wait()


@contextmanager
def allowing_exit() -> Generator[None]:
    """Inside `delaying_exit`. If the exit has begun meanwhile, the thread goes no further."""
    lock = _at_work.get(threading.get_ident())
    if not (lock and lock.locked()):
        yield
        return
    lock.release()
    try:
        yield
    finally:
        lock.acquire()


def _hold_every_thread() -> None:
    held: set[int] = set()
    while threads := _at_work.copy().keys() - held:
        for thread in threads:
            _at_work[thread].acquire(timeout=_TIMEOUT_SECONDS)
        held |= threads


# The last to be registered runs first, and DuckDB's own closes the connections that are in use.
import_module("duckdb")
atexit.register(_hold_every_thread)
