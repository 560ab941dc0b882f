"""Queues on disk the input that cannot be read again, until a round has stored it.

An entry is a file, which is written under a scratch name, flushed and renamed. Its first line is
`beacon-spool 1 KIND`, and the payload follows as it came. Every hook call loads this module, so it
imports next to nothing.
"""

import os
import time

from .atomic import make_private, write_atomically
from .layout import spool_folder

MAX_BYTES = 2 << 30
MAX_ENTRIES = 200_000
HEADER = b"beacon-spool 1 "
ENDING = ".payload"

DELIVERED = "BeaconBriefDelivered"
"""The `hook_event_name` of the payload that says which session got a brief."""


class SpoolFull(OSError):
    """The spool has reached its limit of size or of entries."""


def entries() -> list[str]:
    """Return the names of the waiting entries, oldest first."""
    try:
        return sorted(name for name in os.listdir(spool_folder()) if name.endswith(ENDING))
    except FileNotFoundError:
        return []


def size_of(name: str) -> int:
    """Return the payload's size. It is in the name, so a listing is enough to measure the spool."""
    size = name.removesuffix(ENDING).rpartition("-")[2]
    return int(size) if size.isdigit() else 0


def received_at(name: str) -> float:
    """Return the Unix time at which the entry was written, from its name."""
    return int(name.partition("-")[0]) / 1e9


def put(kind: str, payload: bytes) -> None:
    """Add an entry, and return only once it would survive a power cut."""
    waiting = entries()
    if len(waiting) >= MAX_ENTRIES or sum(map(size_of, waiting)) + len(payload) > MAX_BYTES:
        raise SpoolFull(
            f"the spool is at its limit of {MAX_BYTES >> 30} GiB or {MAX_ENTRIES:,} payloads. "
            "`beacon doctor` says why it is not being drained"
        )
    name = f"{time.time_ns():020d}-{os.urandom(4).hex()}-{len(payload)}"
    try:
        _write(name, kind, payload)
    except FileNotFoundError:
        # A round in another container cannot see this process, and removed its file as abandoned.
        _write(name, kind, payload)


def _write(name: str, kind: str, payload: bytes) -> None:
    make_private(folder := spool_folder())
    header = b"%s%s\n" % (HEADER, kind.encode())
    write_atomically(os.path.join(folder, name + ENDING), header, payload, flush_folder=True)
