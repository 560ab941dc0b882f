"""Reading a file that a person saved, from whichever editor."""

import codecs
import re
import sys
from pathlib import Path

from ..errors import BeaconError, reason

MAX_TEXT_SIZE = 1 << 20
UTF8 = "utf-8-sig"


def encoding_of(start: bytes) -> str:
    """From a file's first four bytes."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if unmarked := re.match(rb"([\t-~]\0){2}|(\0[\t-~]){2}", start):
        return "utf-16-le" if unmarked[1] else "utf-16-be"
    return UTF8


def read_text(path: Path, limit: int = MAX_TEXT_SIZE) -> str:
    try:
        with path.open("rb") as file:
            return decode_text(path, file.read(limit + 1), limit)
    except OSError as error:
        raise BeaconError(f"cannot read {path}: {reason(error)}.") from error


def read_stdin(limit: int = MAX_TEXT_SIZE) -> str:
    return decode_text("standard input", sys.stdin.buffer.read(limit + 1), limit)


def decode_text(name: object, content: bytes, limit: int) -> str:
    """The text with `\\n` line ends and no byte-order mark."""
    if len(content) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise BeaconError(f"{name} is larger than the limit of {size}. Shorten it.")
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        text = error.object[: error.start].decode(error.encoding, "replace") + "\0"
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BeaconError(
            f"{name} is not UTF-8 text, at line {line}. Save it again with the encoding UTF-8."
        )
    return text
