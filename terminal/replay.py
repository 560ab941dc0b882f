"""A terminal's latest output, and the modes that earlier output left switched on."""

import re

REPLAY_BYTES = 256 * 1024

_SWITCH = re.compile(rb"\x1b\[\?([\d;]{1,64})([hl])")
_MAX_SWITCH_LENGTH = 68
# Cursor keys, the other screen, the mouse, focus, pasting and colour scheme reports.
_LASTING = {b"%d" % n for n in (1, 47, 1047, 1049, 1000, 1002, 1003, 1006, 1004, 2004, 2031)}


class Modes:
    def __init__(self) -> None:
        self._on: dict[bytes, None] = {}
        self._tail = b""

    def follow(self, output: bytes) -> None:
        # Reading the tail twice does no harm, and finds a switch that came in two pieces.
        output = self._tail + output
        for numbers, verb in _SWITCH.findall(output):
            for number in _LASTING.intersection(numbers.split(b";")):
                if verb == b"h":
                    self._on[number] = None
                else:
                    self._on.pop(number, None)
        self._tail = output[-_MAX_SWITCH_LENGTH:]

    def switching_on(self) -> bytes:
        return b"".join(b"\x1b[?%sh" % number for number in self._on)

    def switching_off(self) -> bytes:
        return b"".join(b"\x1b[?%sl" % number for number in reversed(self._on))


class Replay:
    def __init__(self) -> None:
        self._latest = bytearray()
        self._modes_before = Modes()

    def add(self, output: bytes) -> None:
        self._latest += output
        if (excess := len(self._latest) - REPLAY_BYTES) > 0:
            self._modes_before.follow(bytes(self._latest[:excess]))
            del self._latest[:excess]

    def whole(self) -> bytes:
        return self._modes_before.switching_on() + self._latest
