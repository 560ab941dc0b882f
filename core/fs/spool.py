"""The spool: input that cannot be read again, kept on disk until a round has stored it.

An entry is a file, written aside, flushed and renamed. Its first line is `beacon-spool 1 KIND`, and
the payload follows as it came. Every hook call loads this module, so it imports next to nothing.
"""

import os
import time

MOST_BYTES = 2 << 30
MOST_ENTRIES = 200_000
HEADER = b"beacon-spool 1 "
ENDING = ".payload"

DELIVERED = "BeaconBriefDelivered"
"""The `hook_event_name` of the payload that says which session got a brief."""


class SpoolFull(OSError):
    pass


def spool_folder() -> str:
    home = os.environ.get("BEACON_HOME") or "~/.beacon/endpoint"
    return os.path.join(os.path.abspath(os.path.expanduser(home)), "spool")


def entries() -> list[str]:
    """The names of what waits, oldest first."""
    try:
        return sorted(name for name in os.listdir(spool_folder()) if name.endswith(ENDING))
    except FileNotFoundError:
        return []


def size_of(name: str) -> int:
    """A name holds its entry's time and size, so that the spool is measured by listing it."""
    size = name.removesuffix(ENDING).rpartition("-")[2]
    return int(size) if size.isdigit() else 0


def received_at(name: str) -> float:
    return int(name.partition("-")[0]) / 1e9


def put(kind: str, payload: bytes) -> None:
    """Returns once the payload would survive a power cut."""
    waiting = entries()
    if len(waiting) >= MOST_ENTRIES or sum(map(size_of, waiting)) + len(payload) > MOST_BYTES:
        raise SpoolFull(
            f"the spool is at its limit of {MOST_BYTES >> 30} GiB or {MOST_ENTRIES:,} payloads. "
            "`beacon doctor` says why it is not being drained"
        )
    name = f"{time.time_ns():020d}-{os.urandom(4).hex()}-{len(payload)}"
    try:
        _write(name, kind, payload)
    except FileNotFoundError:
        # A round in another container cannot see this process, and took its file for abandoned.
        _write(name, kind, payload)


def _write(name: str, kind: str, payload: bytes) -> None:
    folder = spool_folder()
    make_private(folder)
    aside = os.path.join(folder, f"{name}.{os.getpid()}.partial")
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(b"%s%s\n" % (HEADER, kind.encode()))
            file.write(payload)
            file.flush()
            os.fsync(file.fileno())
        os.rename(aside, os.path.join(folder, name + ENDING))
    except OSError:
        if os.path.exists(aside):
            os.unlink(aside)
        raise
    listing = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(listing)
    finally:
        os.close(listing)


def make_private(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)
