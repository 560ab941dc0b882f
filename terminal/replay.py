"""Keeps a terminal's screen and modes, so that a new viewer can be shown them."""

import re

from .program import Size

_MAX_UNANSWERED_BYTES = 256 * 1024
# These ask about the device, the cursor, a mode, the keyboard, the size, a colour or a setting.
_QUERY = re.compile(
    rb"\x1b\[(?:[>=]?0?c|\??\d{1,4}n|>0?q|\?u|\??\d{1,4}\$p|1[468]t)"
    rb"|\x1b\][\d;]{1,12}\?(?:\x07|\x1b\\)"
    rb"|\x1bP[+$]q[ -~]{1,256}\x1b\\"
)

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

    def switching_off(self) -> bytes:
        """Return the escape sequences that switch these modes off."""
        return b"".join(b"\x1b[?%sl" % number for number in reversed(self._on))


class Replay:
    """A terminal's screen, from which a viewer is brought up to date."""

    def __init__(self, size: Size) -> None:
        # The library takes 0.2 seconds to load, and most commands start no terminal.
        from .screen.keeper import ScreenKeeper

        self._screen = ScreenKeeper(size)
        self._unanswered: bytearray | None = bytearray()
        """The latest output, until a viewer is given the queries in it."""
        self._is_unanswered_exact = True
        """True while that is all the output, and was written for the present size."""

    def add(self, output: bytes) -> None:
        self._screen.write(output)
        if self._unanswered is not None:
            self._unanswered += output
            self._is_unanswered_exact &= len(self._unanswered) <= _MAX_UNANSWERED_BYTES
            del self._unanswered[:-_MAX_UNANSWERED_BYTES]

    def is_behind(self) -> bool:
        """Return whether so much output awaits the emulator that no more should be read."""
        return self._screen.is_behind()

    def resize(self, size: Size) -> None:
        self._screen.resize(size)
        self._is_unanswered_exact &= not self._unanswered

    async def mirror(self, window: Size, notice: str) -> bytes:
        """Return output that shows the screen in a window of any size, above a notice."""
        return await self._screen.mirrored(window, notice)

    async def present(self, *, with_queries: bool, for_shell: bool) -> bytes:
        """Return output that leaves a viewer as if it had seen everything up to this call."""
        queries = b""
        if with_queries and self._unanswered is not None:
            output, self._unanswered = bytes(self._unanswered), None
            if self._is_unanswered_exact:
                return output
            queries = b"".join(_QUERY.findall(output))
        screen, unfinished = await self._screen.drawn(for_shell=for_shell)
        return screen + queries + unfinished
