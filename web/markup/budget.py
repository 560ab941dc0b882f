"""Limits the CPU time of a block of code. This works only in a process's main thread."""

import signal
import time
from collections.abc import Generator
from contextlib import contextmanager


class OutOfTime(BaseException):
    """This is no `Exception`, so that a library's own error handling cannot swallow it."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    def left(self) -> float:
        return self._end - time.process_time()

    @contextmanager
    def limit(self) -> Generator[None]:
        """Raise `OutOfTime` in the block as soon as the budget is spent."""
        if (seconds := self.left()) <= 0:
            raise OutOfTime
        signal.signal(signal.SIGPROF, _interrupt)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            signal.signal(signal.SIGPROF, signal.SIG_IGN)
            signal.setitimer(signal.ITIMER_PROF, 0)


def _interrupt(*_: object) -> None:
    raise OutOfTime
