"""Taking turns. DuckDB admits one writer or many readers, and fails at once rather than wait."""

import os
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, nullcontext

from ..core.fs.layout import state_folder, store_path
from ..core.fs.locks import is_locked, locked
from .database import Database

_PATIENCE_SECONDS = 30


@contextmanager
def turn(*, shared: bool) -> Generator[None]:
    with ExitStack() as held:
        # Whoever waits for the gate holds the queue, so nobody overtakes and a writer can tell.
        with locked(state_folder() / "queue.lock", _PATIENCE_SECONDS):
            gate = state_folder() / "store.lock"
            held.enter_context(locked(gate, _PATIENCE_SECONDS, shared=shared))
        if not shared:
            # DuckDB creates its log and spill files itself, with no setting for their mode.
            held.callback(os.umask, os.umask(0o077))
        yield


def someone_is_waiting() -> bool:
    return is_locked(state_folder() / "queue.lock")


@contextmanager
def reading() -> Generator[Database]:
    """The store, read-only. Fetch inside the block and print after it: a sync waits meanwhile."""
    from .connection import Outdated, errors_in_words, open_to_read, open_to_write

    def opened(held: ExitStack) -> Database:
        held.enter_context(turn(shared=True) if store_path().exists() else nullcontext())
        return held.enter_context(open_to_read())

    with ExitStack() as held:
        try:
            database = opened(held)
        except Outdated:
            held.close()
            with turn(shared=False), errors_in_words():
                open_to_write(trusted=False).connection.close()
            database = opened(held)
        yield database
