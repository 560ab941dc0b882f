"""Connects one terminal's program with its viewers, and decides which of them may type."""

import asyncio
import secrets
import signal
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import timedelta

from ..core import log
from .process import OutputThrottle, Process
from .program import Program, Size, TerminalInfo
from .replay import Replay
from .viewer import Viewer


class Terminal:
    """One program, its replay and its viewers. The `controller` is the viewer that may type."""

    def __init__(self, info: TerminalInfo, size: Size, throttle: OutputThrottle) -> None:
        self.info, self.handle = info, secrets.token_hex(32)
        self.replay = Replay()
        self.viewers: list[Viewer] = []
        self.controller: Viewer | None = None
        self.exit_code: int | None = None
        self.ended = asyncio.Event()
        self._size, self._process = size, Process(self._show, throttle)
        self._was_seen = False
        self._is_stopped = False
        self._last_activity = time.monotonic()

    async def start(self, program: Program) -> None:
        await self._process.start(program, self._size)

    async def run(self, idle_timeout: timedelta | None) -> None:
        """Follow the program until it, and everything that it started, has ended."""
        idling = asyncio.create_task(self._stop_when_idle(idle_timeout)) if idle_timeout else None
        code = None
        async for notice in self._process.notices():
            if notice["type"] == "exit":
                code = notice["code"]
            elif self.controller and self.controller.is_shell:
                self._is_stopped = True
                self.controller.notify("stopped")
            else:
                self.signal(signal.SIGCONT)  # A browser has no shell to go back to.
        if idling:
            idling.cancel()
        await self._process.close()
        self.exit_code = -signal.SIGKILL if code is None else code
        log.debug("terminal %s ended with code %d", self.info.id, self.exit_code)
        self.ended.set()
        for viewer in self.viewers:
            viewer.notify("exit", code=self.exit_code)

    @contextmanager
    def watched_by(self, viewer: Viewer, *, takes_control: bool = False) -> Generator[None]:
        """Attach the viewer for the length of the block."""
        viewer.answers_replay, self._was_seen = not self._was_seen, True
        self.viewers.append(viewer)
        if takes_control or not self.controller:
            self.give_control(viewer)
        else:
            self._announce()
        if self.ended.is_set():
            viewer.notify("exit", code=self.exit_code)
        try:
            yield
        finally:
            self.viewers.remove(viewer)
            if self.controller is viewer:
                # The newest viewer is most often the same person, whose page has just loaded again.
                self.give_control(self.viewers[-1] if self.viewers else None)

    def give_control(self, viewer: Viewer | None) -> None:
        self.controller = viewer
        if self._is_stopped:
            self.signal(signal.SIGCONT)
        if viewer:
            self.resize(viewer, viewer.size)

    def resize(self, viewer: Viewer, size: Size) -> None:
        """Note the viewer's size, and resize the terminal if that viewer has control."""
        viewer.size = size
        if viewer is self.controller:
            self._size = size
            self._process.resize(size)
            self._announce()

    async def type(self, viewer: Viewer, data: bytes) -> None:
        if viewer is self.controller:
            self._last_activity = time.monotonic()
            await self._process.write(data)

    def signal(self, number: int) -> None:
        self._is_stopped &= number != signal.SIGCONT
        self._process.signal(number)

    async def stop(self) -> None:
        self._process.stop()
        await self.ended.wait()

    def _show(self, output: bytes) -> None:
        self._last_activity = time.monotonic()
        self.replay.add(output)
        for viewer in self.viewers:
            viewer.show(output)

    def _announce(self) -> None:
        """Send each viewer the terminal's size, and whether it has control."""
        size = {"rows": self._size.rows, "cols": self._size.cols}
        for viewer in self.viewers:
            viewer.notify("control", yours=viewer is self.controller, **size)

    async def _stop_when_idle(self, timeout: timedelta) -> None:
        while (left := self._last_activity + timeout.total_seconds() - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self._process.stop()
