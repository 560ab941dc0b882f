"""Puts the user's terminal in raw mode while it shows a program, and always restores it."""

import json
import os
import select
import subprocess
import sys
import termios
import tty
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ..program import Size
from ..replay import Modes

# Programs switch these too often to follow, so they are always reset: synchronised drawing, the
# cursor, colours, and two keyboard protocols.
_RESET = b"\x1b[?2026l\x1b[?25h\x1b[0m\x1b[=0;1u\x1b[>4m"


def is_interactive() -> bool:
    """Return whether this is the foreground job of a terminal, with no stream piped."""
    try:
        return all(map(os.isatty, (0, 1, 2))) and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def console_size() -> Size:
    cols, rows = os.get_terminal_size(1)
    return Size(min(rows or 24, 1000), min(cols or 80, 1000))


def tty_modes() -> list[Any]:
    """Return the terminal's modes in a form that JSON can hold."""
    *flags, characters = termios.tcgetattr(0)
    return [*flags, [each if isinstance(each, int) else ord(each) for each in characters]]


class Console:
    """The user's terminal. A second process restores it if this one is killed."""

    def __init__(self) -> None:
        self._usual, self._modes = tty_modes(), Modes()
        self._raw: list[int] = []
        self._undo = b""
        self.ended_well = False
        """True if the program exited by itself, and so has undone its own changes."""

    def __enter__(self) -> Self:
        self._restorer = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("restore_terminal.py")],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self.make_raw()
        return self

    def __exit__(self, *_: object) -> None:
        with self._restorer:
            self.show(self._undo + (b"" if self.ended_well else _RESET))
            self.restore()

    def make_raw(self) -> None:
        tty.setraw(0, termios.TCSADRAIN)
        self._raw = termios.tcgetattr(0)[:4]
        self._update_restorer()

    def restore(self) -> None:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, self._usual)
        self._send_to_restorer(None)

    def show(self, output: bytes) -> None:
        self._modes.follow(output)
        if self._undo != (undo := self._modes.switching_off()):
            self._undo = undo
            self._update_restorer()
        with suppress(OSError):  # The window is closed, and its SIGHUP is on the way.
            while output:
                select.select([], [1], [])
                with suppress(BlockingIOError):
                    output = output[os.write(1, output) :]

    def _update_restorer(self) -> None:
        undo = (self._undo + _RESET).decode()
        self._send_to_restorer({"undo": undo, "raw": self._raw, "usual": self._usual})

    def _send_to_restorer(self, state: object) -> None:
        with suppress(OSError):
            if self._restorer.stdin:
                self._restorer.stdin.write(f"{json.dumps(state)}\n".encode())
