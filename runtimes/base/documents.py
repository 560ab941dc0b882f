"""The bytes of a file that is read whole: a JSON document, or a small file beside a transcript."""

import codecs
import os
from pathlib import Path

from ...core.fs.textfile import UTF8, encoding_of

MAX_DOCUMENT_SIZE = 256 << 20


def read_start(path: Path | str, length: int) -> bytes:
    """As UTF-8 with no byte-order mark, however it was saved."""
    # A named pipe in the file's place would otherwise be waited for.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        content = file.read(min(length, os.fstat(file.fileno()).st_size))
    if (encoding := encoding_of(content)) == UTF8:
        return content.removeprefix(codecs.BOM_UTF8)
    return content.decode(encoding, "replace").encode()


def read_whole(path: Path | str, limit: int = MAX_DOCUMENT_SIZE) -> bytes:
    if os.stat(path).st_size > limit:
        raise OSError(f"it is larger than the limit of {limit >> 20} MiB")
    return read_start(path, limit)
