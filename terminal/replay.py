"""Keeps a terminal's latest output, so that a new viewer can be shown the screen."""

import re

REPLAY_BYTES = 256 * 1024

_SWITCH = re.compile(rb"\x1b\[\?([\d;]{1,64})([hl])")
_MAX_SWITCH_LENGTH = 68
# These are for cursor keys, the alternate screen, the mouse, focus, pasting and colour scheme
# reports.
_LASTING_MODES = {b"%d" % n for n in (1, 47, 1047, 1049, 1000, 1002, 1003, 1006, 1004, 2004, 2031)}


class Modes:
    """The lasting modes, such as mouse reporting, that a program's output has switched on."""

    def __init__(self) -> None:
        self._on: dict[bytes, None] = {}
        self._tail = b""

    def follow(self, output: bytes) -> None:
        """Note the modes that this output switches on or off."""
        # Reading the tail twice does no harm, and finds a switch that came in two pieces.
        output = self._tail + output
        for numbers, verb in _SWITCH.findall(output):
            for number in _LASTING_MODES.intersection(numbers.split(b";")):
                if verb == b"h":
                    self._on[number] = None
                else:
                    self._on.pop(number, None)
        self._tail = output[-_MAX_SWITCH_LENGTH:]

    def switching_on(self) -> bytes:
        """Return the escape sequences that switch these modes on."""
        return b"".join(b"\x1b[?%sh" % number for number in self._on)

    def switching_off(self) -> bytes:
        """Return the escape sequences that switch these modes off."""
        return b"".join(b"\x1b[?%sl" % number for number in reversed(self._on))


class Replay:
    """The latest output, and the modes that earlier output left switched on."""

    def __init__(self) -> None:
        self._latest = bytearray()
        self._modes_before = Modes()

    def add(self, output: bytes) -> None:
        self._latest += output
        if (excess := len(self._latest) - REPLAY_BYTES) > 0:
            self._modes_before.follow(bytes(self._latest[:excess]))
            del self._latest[:excess]

    def whole(self) -> bytes:
        """Return the bytes that bring a new viewer up to date."""
        return self._modes_before.switching_on() + self._latest
