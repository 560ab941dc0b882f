"""Reading a file that a person saved, from whichever editor."""

import codecs
from pathlib import Path

from .errors import BeaconError, reason


def encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig"


def read_text(path: Path, limit: int = 1 << 20) -> str:
    try:
        with path.open("rb") as file:
            return decode_text(path, file.read(limit + 1), limit)
    except OSError as error:
        raise BeaconError(f"cannot read {path}: {reason(error)}.") from error


def decode_text(name: object, content: bytes, limit: int) -> str:
    """The text with `\\n` line ends and no byte-order mark."""
    if len(content) > limit:
        raise BeaconError(f"{name} is larger than the limit of {limit // 1024} KiB. Shorten it.")
    try:
        text = content.decode(encoding_of(content))
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise BeaconError(f"{name} is not UTF-8 text. Save it again with the encoding UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
