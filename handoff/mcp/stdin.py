"""Limits the length of a line on `beacon mcp`'s input.

The SDK would read any length into memory.
"""

import io
import sys
from typing import Any, BinaryIO

_MAX_MESSAGE_LENGTH = 1 << 20
# This stands in for a line that is too long. The SDK answers it, and would not answer half a line.
_INVALID_REQUEST = b'{"jsonrpc": "2.0", "id": null, "method": null}\n'


class _ShortLines(io.RawIOBase):
    """A stream of lines in which each overlong line is replaced by an invalid request."""

    def __init__(self, lines: BinaryIO) -> None:
        self._lines = lines
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._ready.readinto(buffer):
            return size
        self._ready = io.BytesIO(self._next_line())
        return self._ready.readinto(buffer)

    def _next_line(self) -> bytes:
        line = rest = self._lines.readline(_MAX_MESSAGE_LENGTH + 1)
        if len(line) <= _MAX_MESSAGE_LENGTH or line.endswith(b"\n"):
            return line
        limit = f"{_MAX_MESSAGE_LENGTH >> 20} MiB"
        print(f"warning: a message over the limit of {limit} was refused.", file=sys.stderr)
        while rest and not rest.endswith(b"\n"):
            rest = self._lines.readline(_MAX_MESSAGE_LENGTH)
        return _INVALID_REQUEST


def limit_stdin() -> None:
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_ShortLines(sys.stdin.buffer)), "utf-8")
