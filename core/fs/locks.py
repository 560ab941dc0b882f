"""File locks. The system releases them when their process dies, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ..errors import BeaconError
from .files import cannot_write, private_folder


class Busy(BeaconError):
    """Someone else has it. Trying again later is the way out."""


@contextmanager
def locked(path: Path, timeout: float, *, shared: bool = False) -> Generator[None]:
    try:
        descriptor = os.open(private_folder(path.parent) / path.name, os.O_CREAT, 0o600)
    except OSError as error:
        raise cannot_write(path, error) from error
    try:
        deadline = time.monotonic() + timeout
        while not _try(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                raise Busy(
                    f"another Beacon process has held {path} for over {timeout:.0f} seconds. "
                    "Nothing is lost: run this again once it has finished."
                )
            time.sleep(0.004)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, 0):
            return False
    except Busy:
        return True


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
