"""Locks that let only one round, or one change outside a round, run at a time."""

from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager

from ..core.config.settings import Config
from ..core.fs.layout import lock_path
from ..core.fs.locks import locked
from .writer import Writer

_TIMEOUT_SECONDS = 120


def round_lock() -> AbstractContextManager[None]:
    return locked(lock_path("round"), _TIMEOUT_SECONDS)


@contextmanager
def exclusive_writer(config: Config) -> Generator[Writer]:
    """Hold the round's lock, and yield a writer for a change that is made outside a round.

    The next round does whatever work follows from the change.
    """
    with round_lock(), Writer(config) as writer:
        yield writer
