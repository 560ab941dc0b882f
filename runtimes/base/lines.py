"""The bytes of a JSON Lines file: opening it, and rescuing what can be had from a damaged line."""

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
_BUFFER = 1 << 18
_TAIL_LENGTHS = (1 << 12, 1 << 16, 1 << 22)
_MAX_FAILURES = 20
_MAX_RESCUED = 100_000
_MAX_UNPACKED_PER_BYTE = 1000
_ALWAYS_UNPACKED = 1 << 20
_NOT_SPACE = re.compile(r"\S")


class _Dated(msgspec.Struct):
    timestamp: object = None


_DATED = msgspec.json.Decoder(_Dated)


def open_lines(path: str, buffer: int = _BUFFER) -> BinaryIO:
    """Open a plain or zstd-compressed file. Raise `NotUtf8` if it is UTF-16 or UTF-32."""
    if path.endswith(".zst"):
        _refuse_a_bomb(path)
        file = _unpacked(path)
    else:
        file = io.BufferedReader(io.FileIO(path), buffer)
    try:
        require_utf8(path, file.peek(8))
    except Exception:
        file.close()
        raise
    return file


def _unpacked(path: str) -> io.BufferedReader:
    import zstandard

    unpacked = zstandard.ZstdDecompressor().stream_reader(
        io.BufferedReader(io.FileIO(path)), read_across_frames=True
    )
    return io.BufferedReader(cast(io.RawIOBase, unpacked), _BUFFER)


def _refuse_a_bomb(path: str) -> None:
    """Beforehand, since to unpack is hundreds of times quicker than to read the lines."""
    import zstandard

    left = max(os.path.getsize(path) * _MAX_UNPACKED_PER_BYTE, _ALWAYS_UNPACKED)
    with suppress(zstandard.ZstdError), _unpacked(path) as file:
        while block := file.read(_BUFFER):
            if (left := left - len(block)) < 0:
                raise OSError(
                    f"it unpacks to over {_MAX_UNPACKED_PER_BYTE:,} times its size, which is "
                    "the limit. If it is sound, unpack it with `zstd -d --rm`"
                )


def pieces_of(file: BinaryIO) -> Iterator[bytes]:
    """Its lines, with one that is too long to hold in several pieces."""
    return iter(partial(file.readline, MAX_LINE_LENGTH), b"")


def last_lines(file: BinaryIO, start: int, size: int, length: int) -> list[bytes]:
    """The whole lines among the last `length` bytes, but none before `start`, where `file` is."""
    if file.seekable():
        file.seek(at := max(size - length, start))
        return file.read(length).splitlines(keepends=True)[at > start :]
    tail, passed = b"", 0
    while block := file.read(max(length, _BUFFER)):
        tail, passed = (tail + block)[-length:], passed + len(block)
    return tail.splitlines(keepends=True)[passed > length :]


def last_time(path: str, size: int) -> datetime | None:
    """The `timestamp` of the last record that has one."""
    for length in _TAIL_LENGTHS:
        with open_lines(path, _TAIL_LENGTHS[0]) as file:
            for line in reversed(last_lines(file, 0, size, length)):
                with suppress(ValueError, RecursionError):
                    if time := parse_timestamp(_DATED.decode(line).timestamp):
                        return time
    return None


def rescue(line: bytes) -> Iterator[bytes | None]:
    """Each whole record in a line that did not decode, and None for each stretch that is lost."""
    records = _records_in(line)
    yield from islice(records, _MAX_RESCUED)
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
    """A writer that died in mid-line leaves the next record glued to the torn one."""
    first_key = text[: text.find(":") + 1]
    start, failures = text.find('{"', 1), 0
    while start > 0 and failures < _MAX_FAILURES:
        try:
            end = LENIENT.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            end, failures = start + 1, failures + 1
        if end == len(text):
            # What follows a colon or a bracket is most likely a value inside the torn record.
            is_value = text[:start].rstrip().endswith((":", "["))
            begins_alike = first_key not in ("", '{"type":') and text.startswith(first_key, start)
            return text[start:] if begins_alike or not is_value else ""
        start = text.find('{"', end)
    return ""
