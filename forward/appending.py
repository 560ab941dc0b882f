"""Appends lines to a file, even if a crash or a full disk left its last line unfinished."""

import errno
import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def appending(path: Path) -> Generator[BinaryIO]:
    """Open the file at the start of a new line, and flush it to disk when the block ends."""
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "it is not a regular file")
    with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")
        yield file
        file.flush()
        os.fsync(file.fileno())
