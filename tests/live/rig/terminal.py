"""A program in a pseudo-terminal, seen as a person would see it."""

import contextlib
import os
import signal
import time

import pexpect
import pyte

from tests.live.rig.isolation import require_isolation

ROWS, COLUMNS = 60, 200
TIMEOUT_SECONDS = 60
ENTER = "\r"


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *_, **__):
        """Colours do not matter here, and pyte fails on the private form that Gemini CLI sends."""


class Terminal:
    def __init__(self, command, directory, environment):
        require_isolation()
        program, *arguments = map(str, command)
        self._child = pexpect.spawn(
            program,
            arguments,
            cwd=directory,
            env={**environment, "TERM": "xterm-256color"},
            dimensions=(ROWS, COLUMNS),
        )
        # The agents redraw single cells, so their text is whole only on an emulated screen.
        self._screen = _Screen(COLUMNS, ROWS)
        self._screen.write_process_input = self._child.send
        self._stream = pyte.ByteStream(self._screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # The child leads a process group, which also holds what a launcher script started.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    def clear(self):
        self._screen.erase_in_display(2)

    def press(self, keys):
        self._child.send(keys)

    def submit(self, line):
        self.press(line)
        self.wait_for(line)
        # An Enter that comes straight after fast typing is taken for part of a paste.
        time.sleep(0.3)
        self.press(ENTER)

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text, repr(text))

    def wait_for_exit(self):
        self.wait_until(self._child.eof, "the program to exit")

    def wait_until(self, condition, description):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            if self._child.eof() or time.monotonic() > deadline:
                raise AssertionError(f"Waited in vain for {description}. The screen:\n{self.text}")
            with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
                self._stream.feed(self._child.read_nonblocking(65536, timeout=0.1))
