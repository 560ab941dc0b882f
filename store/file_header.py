"""Read the few bytes of DuckDB's files that tie a write-ahead log to its database.

A database has a random identifier, and counts its checkpoints. A log begins with both, and DuckDB
refuses to replay one that does not match. It has no function that reads or sets them.
"""

import os
import struct
from pathlib import Path
from typing import NamedTuple

from .clients import borrowed

_HEADER_BYTES = 4096
"""The size of the main header, and of each of the two that checkpoints write in turn."""
_IDENTIFIER = slice(124, 140)
_CHECKSUM_SEED, _CHECKSUM_FACTOR = 5381, 0xBF58476D1CE4E5B9


class FileHeader(NamedTuple):
    identifier: bytes
    checkpoints: int

    @classmethod
    def of(cls, database_file: Path) -> "FileHeader":
        with borrowed(database_file) as descriptor:
            start = os.pread(descriptor, 3 * _HEADER_BYTES, 0).ljust(3 * _HEADER_BYTES, b"\0")
        counts = (struct.unpack_from("<Q", start, n * _HEADER_BYTES + 8)[0] for n in (1, 2))
        return cls(start[_IDENTIFIER], max(counts))

    def owns(self, log: Path) -> bool:
        """Return whether the log was written for this database."""
        return self._checkpoints_in(log) is not None

    def is_ahead_of(self, log: Path) -> bool:
        """Return whether the log is this database's, but from before its last checkpoint."""
        found = self._checkpoints_in(log)
        return found is not None and found < self.checkpoints

    def _checkpoints_in(self, log: Path) -> int | None:
        try:
            with log.open("rb") as file:
                start = file.read(64)
        except FileNotFoundError:
            return None
        # Numbers are in LEB128, and the count follows the identifier as field 103.
        identifier = b"".join(bytes([n] if n < 128 else [n, 1]) for n in self.identifier)
        _, found, rest = start.partition(identifier + struct.pack("<H", 103))
        if not found:
            return None
        count = 0
        for place, byte in enumerate(rest):
            count |= (byte & 127) << 7 * place
            if byte < 128:
                break
        return count


def signature(database_file: Path) -> str:
    """Return a value that changes whenever the file is written to."""
    status = database_file.stat()
    # A file's time may be too coarse to show a write, but only a checkpoint changes what it holds.
    return f"{status.st_size} {status.st_mtime_ns} {FileHeader.of(database_file).checkpoints}"


def renew_identifier(database_file: Path) -> None:
    """Give a closed copy its own identifier, so that it never accepts the original's log."""
    with database_file.open("r+b") as file:
        header = bytearray(file.read(_HEADER_BYTES))
        header[_IDENTIFIER] = os.urandom(16)
        checksum = _CHECKSUM_SEED
        for (word,) in struct.iter_unpack("<Q", header[8:]):
            checksum ^= word * _CHECKSUM_FACTOR % 2**64
        struct.pack_into("<Q", header, 0, checksum)
        file.seek(0)
        file.write(header)
