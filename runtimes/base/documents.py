"""Read a file in one piece: a JSON document, or a small file beside a transcript."""

import codecs
import errno
import json
import os
from pathlib import Path

from .reader import NotUtf8

MAX_DOCUMENT_SIZE = 256 << 20


def require_utf8(path: Path | str, start: bytes) -> None:
    """Raise `NotUtf8` if the file's first bytes show that it was saved as UTF-16 or UTF-32."""
    # A crash can leave a run of zeros at the start of a file, which says nothing of its encoding.
    if not json.detect_encoding(start.lstrip(b"\0")).startswith("utf-8"):
        raise NotUtf8(
            errno.EILSEQ,
            "it is not UTF-8, but UTF-16 or UTF-32. Save it as UTF-8 in an editor, or convert it "
            "with a command such as `iconv -f UTF-16 -t UTF-8`",
            str(path),
        )


def read_start(path: Path | str, length: int) -> bytes:
    """Return the first `length` bytes of a UTF-8 file, without its byte-order mark."""
    # Without O_NONBLOCK, a named pipe in the file's place would block the open.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        content = file.read(min(length, os.fstat(file.fileno()).st_size))
    require_utf8(path, content)
    return content.removeprefix(codecs.BOM_UTF8)


def read_whole(path: Path | str, limit: int = MAX_DOCUMENT_SIZE) -> bytes:
    """Return a UTF-8 file's bytes. Raise `OSError` if there are more than `limit`."""
    if os.stat(path).st_size > limit:
        raise OSError(f"it is larger than the limit of {limit >> 20} MiB")
    return read_start(path, limit)
