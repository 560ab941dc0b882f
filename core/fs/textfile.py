"""Reads a text file that a person saved, from any editor and within a size limit."""

import sys
from pathlib import Path

from .. import log
from ..errors import BeaconError, reason

MAX_TEXT_SIZE = 1 << 20


def read_text(path: Path, limit: int = MAX_TEXT_SIZE) -> str:
    log.debug("reading %s", path)
    try:
        with path.open("rb") as file:
            return decode_text(path, file.read(limit + 1), limit)
    except OSError as error:
        raise BeaconError(f"cannot read {path}: {reason(error)}.") from error


def read_stdin(limit: int = MAX_TEXT_SIZE) -> str:
    return decode_text("standard input", sys.stdin.buffer.read(limit + 1), limit)


def decode_text(name: object, content: bytes, limit: int) -> str:
    """Return the text with `\\n` line ends and no byte-order mark."""
    import json  # An idle sync without a config file never needs it.

    if len(content) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise BeaconError(f"{name} is larger than the limit of {size}. Shorten it.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        # A NUL stands for the first bad byte, so that one message below names the line of either.
        text = error.object[: error.start].decode(error.encoding, "replace") + "\0"
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BeaconError(
            f"{name} is not UTF-8 text, at line {line}. Save it again with the encoding UTF-8."
        )
    return text
