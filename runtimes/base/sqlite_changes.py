"""Tell whether a SQLite database has changed, without opening it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

# File times are coarse, and a commit shows a little after its last write.
_SETTLING_SECONDS = 2


def signature(database: str) -> str:
    """Return the inode, size and time of the database and of its write-ahead log."""
    return " ".join(f"{s.st_ino} {s.st_size} {s.st_mtime_ns}" for s in _statuses(database))


def settled_signature(databases: Iterable[str]) -> str | None:
    """Return one signature for all the databases.

    Return None if one was written so recently that a further write might not change its signature.
    """
    signatures: list[str] = []
    for database in databases:
        signatures.append(f"{database} {signature(database)}")
        if any(abs(time.time() - s.st_mtime) < _SETTLING_SECONDS for s in _statuses(database)):
            return None
    return "\n".join(signatures)


def _statuses(database: str) -> list[os.stat_result]:
    found: list[os.stat_result] = []
    for suffix in ("", "-wal"):
        with suppress(OSError):
            found.append(os.stat(os.path.realpath(database) + suffix))
    return found
