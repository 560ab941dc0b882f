"""Locks files. The system releases a lock when its process dies, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from .. import log
from ..errors import BeaconError
from .files import cannot_write, private_folder


class Busy(BeaconError):
    """Another process holds the lock, so the user should try again later."""


@contextmanager
def locked(path: Path, timeout: float, *, shared: bool = False) -> Generator[None]:
    """Hold the lock for the block. Raise `Busy` if it is not free within `timeout` seconds."""
    try:
        descriptor = os.open(private_folder(path.parent) / path.name, os.O_CREAT, 0o600)
    except OSError as error:
        raise cannot_write(path, error) from error
    try:
        began, attempts = time.monotonic(), 0
        while not _try_lock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if time.monotonic() >= began + timeout:
                raise Busy(
                    f"another Beacon process has held {path} for over {timeout:.0f} seconds. "
                    "Nothing is lost: run this again once it has finished."
                )
            time.sleep(0.004)
            attempts += 1
        if attempts:
            log.debug("waited %.3f s for %s", time.monotonic() - began, path)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, 0):
            return False
    except Busy:
        return True


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
