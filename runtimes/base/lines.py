"""Open a JSON Lines file, read its last lines, and recover the records in a damaged line."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from typing import BinaryIO, cast

import msgspec

from ...core.model.decoding import LENIENT, valid_json
from ...core.model.times import parse_timestamp
from .documents import require_utf8

MAX_LINE_LENGTH = 128 * 1024 * 1024
BUFFER = 1 << 18
_TAIL_LENGTHS = (1 << 12, 1 << 16, 1 << 22)
_MAX_FAILURES = 20
_MAX_RECOVERED = 100_000
_MAX_UNPACKED_PER_BYTE = 1000
_ALWAYS_UNPACKED = 1 << 20
_NOT_SPACE = re.compile(r"\S")


class _Dated(msgspec.Struct):
    timestamp: object = None


_DATED = msgspec.json.Decoder(_Dated)


def open_lines(path: str, buffer: int = BUFFER) -> BinaryIO:
    """Open a plain or zstd-compressed file. Raise `NotUtf8` if it is UTF-16 or UTF-32."""
    if path.endswith(".zst"):
        _require_safe_size(path)
        file = _open_compressed(path)
    else:
        file = io.BufferedReader(io.FileIO(path), buffer)
    try:
        require_utf8(path, file.peek(8))
    except Exception:
        file.close()
        raise
    return file


def _open_compressed(path: str) -> io.BufferedReader:
    import zstandard

    unpacked = zstandard.ZstdDecompressor().stream_reader(
        io.BufferedReader(io.FileIO(path)), read_across_frames=True
    )
    return io.BufferedReader(cast(io.RawIOBase, unpacked), BUFFER)


def _require_safe_size(path: str) -> None:
    """Raise `OSError` if the file is a decompression bomb.

    This is checked first, because unpacking is hundreds of times faster than reading the lines.
    """
    import zstandard

    left = max(os.path.getsize(path) * _MAX_UNPACKED_PER_BYTE, _ALWAYS_UNPACKED)
    with suppress(zstandard.ZstdError), _open_compressed(path) as file:
        while block := file.read(BUFFER):
            if (left := left - len(block)) < 0:
                raise OSError(
                    f"it unpacks to over {_MAX_UNPACKED_PER_BYTE:,} times its size, which is "
                    "the limit. If you trust it, unpack it with `zstd -d --rm`"
                )


def bounded_lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield the file's lines. A line that is too long to hold comes in several pieces."""
    return iter(partial(file.readline, MAX_LINE_LENGTH), b"")


def last_lines(file: BinaryIO, start: int, size: int, length: int) -> list[bytes]:
    """Return the whole lines in the last `length` bytes.

    `start` is the file's current offset, and no line before it is returned.
    """
    if file.seekable():
        file.seek(at := max(size - length, start))
        return file.read(length).splitlines(keepends=True)[at > start :]
    tail, passed = b"", 0
    while block := file.read(max(length, BUFFER)):
        tail, passed = (tail + block)[-length:], passed + len(block)
    return tail.splitlines(keepends=True)[passed > length :]


def last_time(path: str, size: int) -> datetime | None:
    """Return the `timestamp` of the last record that has one."""
    for length in _TAIL_LENGTHS:
        with open_lines(path, _TAIL_LENGTHS[0]) as file:
            for line in reversed(last_lines(file, 0, size, length)):
                with suppress(ValueError, RecursionError):
                    if time := parse_timestamp(_DATED.decode(line).timestamp):
                        return time
    return None


def recover_records(line: bytes) -> Iterator[bytes | None]:
    """Yield each whole record in a line that did not decode, and None for each lost part."""
    records = _records_in(line)
    yield from islice(records, _MAX_RECOVERED)
    for _ in islice(records, 1):
        yield None


def _records_in(line: bytes) -> Iterator[bytes | None]:
    # After a crash the file system may have left zeros where a record, or part of one, was.
    for piece in re.finditer(rb"[^\0]+", line):
        text, at = piece[0].decode("utf-8-sig", "replace").rstrip(), 0
        while start := _NOT_SPACE.search(text, at):
            try:
                value, at = LENIENT.raw_decode(text, start.start())
                record = valid_json(value) if start[0] == "{" else None
            except (ValueError, RecursionError):
                record = None
            yield record
            if not record:
                text, at = _whole_record_at_end(text[start.start() :]), 0


def _whole_record_at_end(text: str) -> str:
    """Return the complete record that ends the text, or an empty string.

    A writer that died in the middle of a line leaves the next record joined to the broken one.
    """
    first_key = text[: text.find(":") + 1]
    start, failures = text.find('{"', 1), 0
    while start > 0 and failures < _MAX_FAILURES:
        try:
            end = LENIENT.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            end, failures = start + 1, failures + 1
        if end == len(text):
            # What follows a colon or a bracket is most likely a value inside the broken record.
            is_value = text[:start].rstrip().endswith((":", "["))
            begins_alike = first_key not in ("", '{"type":') and text.startswith(first_key, start)
            return text[start:] if begins_alike or not is_value else ""
        start = text.find('{"', end)
    return ""
