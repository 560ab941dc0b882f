"""Tell whether a file still holds the bytes that were read from it, without reading all of them.

The checksum of the bytes so far is noted at the end of each block. Any block can then be checked
alone, by continuing the checksum from the note before it.
"""

import os
from collections.abc import Iterable
from typing import BinaryIO
from zlib import crc32

import msgspec

BLOCK = 1 << 18
SMALL_FILE = 3 << 20
"""Up to this many bytes, all that was read is checked at every reading."""


class FileStatus(msgspec.Struct, array_like=True):
    """What the system said of a file when a reading began."""

    inode: int
    size: int
    changed_ns: int

    @classmethod
    def of(cls, path: str) -> "FileStatus":
        status = os.stat(path)
        return cls(status.st_ino, status.st_size, status.st_ctime_ns)

    def may_only_have_grown(self, before: "FileStatus") -> bool:
        """Return False if the file was replaced, or has changed without growing."""
        return self == before or (self.inode == before.inode and self.size > before.size)


class BytesRead(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The part of a cursor's state that every version of every reader keeps in the same way."""

    offset: int = 0
    checksum: int = 0
    """The CRC-32 of all the bytes before the offset."""
    block_ends: list[int] = []
    """What the checksum was at the end of each whole block."""

    def add(self, data: bytes) -> None:
        """Count these bytes as read."""
        if self.offset % BLOCK + len(data) < BLOCK:
            self.checksum = crc32(data, self.checksum)
            self.offset += len(data)
            return
        rest = memoryview(data)
        while piece := rest[: BLOCK - self.offset % BLOCK]:
            self.checksum = crc32(piece, self.checksum)
            self.offset += len(piece)
            rest = rest[len(piece) :]
            if not self.offset % BLOCK:
                self.block_ends.append(self.checksum)

    def add_from(self, file: BinaryIO, stop: int) -> None:
        """Read on up to the offset `stop`, or to the end of the file."""
        while self.offset < stop and (data := file.read(min(stop - self.offset, BLOCK))):
            self.add(data)

    def is_same_as(self, other: "BytesRead") -> bool:
        return (self.offset, self.checksum) == (other.offset, other.checksum)

    def has_same_ends(self, file: BinaryIO) -> bool:
        """Check the first block, the last whole one, and what was read after that."""
        last = len(self.block_ends)
        return self.has_same_blocks(file, (0, last - 1, last))

    def has_same_blocks(self, file: BinaryIO, numbers: Iterable[int]) -> bool:
        checksums = [0, *self.block_ends, self.checksum]
        for number in numbers:
            length = min(BLOCK, self.offset - file.seek(number * BLOCK))
            data = file.read(length)
            if (len(data), crc32(data, checksums[number])) != (length, checksums[number + 1]):
                return False
        return True
