"""Taking turns. DuckDB admits one writer or many readers, and fails at once rather than wait."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager, nullcontext

from ..core.locks import is_locked, locked
from .database import Database
from .layout import state_folder, store_path

_PATIENCE_SECONDS = 30


@contextmanager
def turn(*, shared: bool) -> Generator[None]:
    with ExitStack() as held:
        # Whoever waits for the gate holds the queue, so nobody overtakes and a writer can tell.
        with locked(state_folder() / "queue.lock", _PATIENCE_SECONDS):
            gate = state_folder() / "store.lock"
            held.enter_context(locked(gate, _PATIENCE_SECONDS, shared=shared))
        yield


def someone_is_waiting() -> bool:
    return is_locked(state_folder() / "queue.lock")


@contextmanager
def reading() -> Generator[Database]:
    """The store, read-only. Fetch inside the block and print after it: a sync waits meanwhile."""
    from .opening import open_to_read

    my_turn = turn(shared=True) if store_path().exists() else nullcontext()
    with my_turn, open_to_read() as database:
        yield database
