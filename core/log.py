"""The debug log, which `BEACON_LOG=debug` or `beacon --verbose` writes to standard error.

Never pass it a transcript's text, a secret, or an exception's message that may quote either: paths,
ids, counts and times are enough. Importing `logging` takes a tenth of an idle sync's time, so it
is imported only when the log is on.
"""

import os
import time
from collections.abc import Generator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger

VARIABLE = "BEACON_LOG"

_logger: "Logger | None" = None


def start() -> None:
    """Turn the log on, in this process and in the reading processes that it starts."""
    global _logger
    import logging

    os.environ[VARIABLE] = "debug"
    if _logger is None:
        handler = logging.StreamHandler()
        layout = "%(asctime)s.%(msecs)03d [%(process)d] %(module)s: %(message)s"
        handler.setFormatter(logging.Formatter(layout, "%H:%M:%S"))
        _logger = logging.getLogger("beacon")
        _logger.addHandler(handler)
        _logger.setLevel(logging.DEBUG)
        _logger.propagate = False


def start_if_asked() -> None:
    if os.environ.get(VARIABLE, "").strip().lower() == "debug":
        start()


def debug(message: str, *values: object) -> None:
    """Log a line. As in `logging`, the values are put into `message` only if the log is on."""
    if _logger:
        _write(_logger, message % values if values else message, stacklevel=3)


def failure(message: str, error: BaseException) -> None:
    """Log an exception's type and traceback, and those of its causes, without their messages."""
    if not _logger:
        return
    import traceback

    lines, cause, seen = [message], error, set[int]()
    while cause and id(cause) not in seen:
        seen.add(id(cause))
        frames = "".join(traceback.format_tb(cause.__traceback__))
        lines.append(f"Traceback (most recent call last):\n{frames}{type(cause).__name__}")
        cause = cause.__cause__ or cause.__context__
    _write(_logger, "\n".join(lines), stacklevel=3)


@contextmanager
def timed(step: str) -> Generator[None]:
    """Log how long the block took."""
    began = time.perf_counter()
    try:
        yield
    finally:
        if _logger:
            _write(_logger, f"{step} took {time.perf_counter() - began:.3f} s", stacklevel=4)


def _write(logger: "Logger", text: str, stacklevel: int) -> None:
    from .model.text import printable

    logger.debug("%s", printable(text), stacklevel=stacklevel)


start_if_asked()
