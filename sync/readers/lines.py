"""The bytes of a JSON Lines file: opening it, and rescuing what can be had from a damaged line."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import BinaryIO, cast

import msgspec

from ...core.decoding import LENIENT, mended
from ...core.textfile import encoding_of
from ...core.times import moment_of

LONGEST_LINE = 128 * 1024 * 1024
_BUFFER = 1 << 18
_TAIL_LENGTHS = (1 << 12, 1 << 16, 1 << 22)
_MOST_FAILURES = 20


class _Dated(msgspec.Struct):
    timestamp: object = None


_DATED = msgspec.json.Decoder(_Dated)


def open_lines(path: str, buffer: int = _BUFFER) -> BinaryIO:
    """The file as UTF-8, whether it is that, UTF-16 or compressed."""
    file = io.BufferedReader(io.FileIO(path), buffer)
    if path.endswith(".zst"):
        import zstandard

        unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        return io.BufferedReader(cast(io.RawIOBase, unpacked), _BUFFER)
    encoding = encoding_of(file.peek(4))
    if encoding == "utf-8-sig":
        return file
    with file:
        return io.BytesIO(file.read().decode(encoding, "replace").encode())


def last_lines(file: BinaryIO, start: int, size: int, length: int) -> list[bytes]:
    """The whole lines among the last `length` bytes, but none before `start`."""
    if not file.seekable():
        return list(deque(file, length // 1024))
    if isinstance(file, io.BytesIO):
        size = file.getbuffer().nbytes
    file.seek(at := max(size - length, start))
    return file.read(length).splitlines(keepends=True)[at > start :]


def last_time(path: str, size: int) -> datetime | None:
    """The `timestamp` of the last record that has one."""
    for length in _TAIL_LENGTHS:
        with open_lines(path, _TAIL_LENGTHS[0]) as file:
            for line in reversed(last_lines(file, 0, size, length)):
                with suppress(ValueError, RecursionError):
                    if time := moment_of(_DATED.decode(line).timestamp):
                        return time
    return None


def rescue(line: bytes) -> Iterator[bytes | None]:
    """Each whole record in a line that did not decode, and None for each stretch that is lost."""
    # After a crash the file system may have left zeros where a record, or part of one, was.
    for piece in filter(None, line.split(b"\0")):
        text = piece.decode("utf-8-sig", "replace").strip()
        while text:
            try:
                value, end = LENIENT.raw_decode(text)
                record = mended(value) if text.startswith("{") else None
            except (ValueError, RecursionError):
                record = None
                end = 0
            yield record
            text = text[end:].lstrip() if record else _whole_record_at_end(text)


def _whole_record_at_end(text: str) -> str:
    """A writer that died in mid-line leaves the next record glued to the torn one."""
    first_key = text[: text.find(":") + 1]
    start, failures = text.find('{"', 1), 0
    while start > 0 and failures < _MOST_FAILURES:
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
