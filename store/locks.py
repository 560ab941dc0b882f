"""Lock the store. DuckDB allows one writer or many readers, and fails instead of waiting."""

import os
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from ..core import log
from ..core.fs.layout import has_moved, lock_path, store_path, wal_path
from ..core.fs.locks import Busy, is_locked, locked
from .database import Database, close_database

_TIMEOUT_SECONDS = 30
_MAX_ATTEMPTS = 5


@contextmanager
def store_lock(*, shared: bool) -> Generator[None]:
    """Hold the store's lock for the block: shared for reading, or exclusive for writing."""
    with ExitStack() as held:
        # A process holds the queue's lock while it waits for the store's. So no other process
        # overtakes it, and a writer can see that it is waiting.
        with (
            log.timed("waiting for the store's lock"),
            locked(lock_path("queue"), _TIMEOUT_SECONDS),
        ):
            held.enter_context(locked(lock_path("store"), _TIMEOUT_SECONDS, shared=shared))
        yield


def another_process_is_waiting() -> bool:
    return is_locked(lock_path("queue"))


@contextmanager
def reading() -> Generator[Database]:
    """Open the store read-only, after upgrading it if it is of an older format.

    Fetch inside the block and print after it, since a sync has to wait until the block ends.
    """
    with _reading(as_client=False, in_parallel=False) as database:
        yield database


def reading_as_client() -> AbstractContextManager[Database]:
    """Do as `reading` does, for a block that may take any time, such as a user's query.

    Beacon's lock is released once the store is open, and a sync treats this process like any
    outside client.
    """
    return _reading(as_client=True, in_parallel=False)


def reading_in_parallel() -> AbstractContextManager[Database]:
    """Do as `reading` does, and use several cores even on a store of under 122,880 events."""
    return _reading(as_client=False, in_parallel=True)


@contextmanager
def _reading(*, as_client: bool, in_parallel: bool) -> Generator[Database]:
    from .clients import HeldByClient
    from .connection import Outdated, open_to_read

    def opened(held: ExitStack, *, is_prepared: bool) -> Database:
        lock = held.enter_context(ExitStack())
        if store_path().exists():
            lock.enter_context(store_lock(shared=True))
            if as_client:
                held.enter_context(locked(lock_path("clients"), _TIMEOUT_SECONDS, shared=True))
        if not is_prepared and _may_have_a_clients_log():
            raise HeldByClient
        with log.timed(f"opening {store_path()} to read"):
            database = held.enter_context(open_to_read(in_parallel=in_parallel))
        if as_client:
            lock.close()
        return database

    with ExitStack() as held:
        for attempt in range(_MAX_ATTEMPTS):
            try:
                database = opened(held, is_prepared=attempt > 0)
                break
            except (HeldByClient, Outdated):
                held.close()
                _prepare_to_read()
        else:
            raise Busy(
                f"other programs opened {store_path()} for writing each time that Beacon had moved "
                "to a copy. Nothing is lost: run this again."
            )
        yield database


def _may_have_a_clients_log() -> bool:
    """Return whether a write-ahead log may have to be moved or removed before the store opens."""
    names = (store_path(), Path(os.path.realpath(store_path())))
    return any(wal_path(name).exists() for name in names) and has_moved()


def _prepare_to_read() -> None:
    """Get out of the way of a client that can write, and upgrade a store of an older format."""
    from .connection import Outdated, open_to_read, open_to_write, translate_errors
    from .moving import despite_clients

    def try_to_read() -> None:
        with open_to_read():
            pass

    with store_lock(shared=False), translate_errors():
        try:
            despite_clients(try_to_read, to_write=False)
        except Outdated:
            log.debug("%s is of an older format, so it is upgraded first", store_path())
            close_database(despite_clients(lambda: open_to_write(trusted=False)))
