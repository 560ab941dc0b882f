"""One round, or one change that is made outside a round, at a time."""

from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager

from ..core.config.settings import Config
from ..core.fs.layout import state_folder
from ..core.fs.locks import locked
from ..store.writer import Writer

_PATIENCE_SECONDS = 120


def round_lock() -> AbstractContextManager[None]:
    return locked(state_folder() / "round.lock", _PATIENCE_SECONDS)


@contextmanager
def exclusive_writer(config: Config) -> Generator[Writer]:
    """For a change that is made outside a round. The next round takes it from there."""
    with round_lock(), Writer(config) as writer:
        yield writer
