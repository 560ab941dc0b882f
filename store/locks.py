"""Lock the store. DuckDB allows one writer or many readers, and fails instead of waiting."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager, nullcontext

from ..core import log
from ..core.fs.layout import lock_path, store_path
from ..core.fs.locks import is_locked, locked
from .database import Database

_TIMEOUT_SECONDS = 30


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
def reading(*, as_client: bool = False) -> Generator[Database]:
    """Open the store read-only, after upgrading it if it is of an older format.

    Fetch inside the block and print after it, since a sync has to wait until the block ends.
    Set `as_client` for a block that may take any time, such as a user's query. Beacon's lock is
    then released once the store is open, and a sync treats this process like any outside client.
    """
    from .connection import Outdated, open_to_read, open_to_write, translate_errors

    def opened(held: ExitStack) -> Database:
        lock = held.enter_context(ExitStack())
        lock.enter_context(store_lock(shared=True) if store_path().exists() else nullcontext())
        with log.timed(f"opening {store_path()} to read"):
            database = held.enter_context(open_to_read())
        if as_client:
            lock.close()
        return database

    with ExitStack() as held:
        try:
            database = opened(held)
        except Outdated:
            log.debug("%s is of an older format, so it is upgraded first", store_path())
            held.close()
            with store_lock(shared=False), translate_errors():
                open_to_write(trusted=False).connection.close()
            database = opened(held)
        yield database
