"""Connects one terminal's program with its viewers."""

import asyncio
import secrets
import signal
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import timedelta

from ..core import log
from .control import Control, Identity
from .process import OutputThrottle, Process
from .program import Program, Size, TerminalInfo
from .replay import Replay
from .viewer import Viewer


class Terminal:
    """One program, its replay and its viewers. Its `control` says which viewer may type."""

    def __init__(self, info: TerminalInfo, size: Size, throttle: OutputThrottle) -> None:
        self.info, self.handle = info, secrets.token_hex(32)
        self.replay = Replay(size)
        self.viewers: list[Viewer] = []
        self.control = Control(info.id, self._follow_control)
        self._controller: Viewer | None = None
        self.exit_code: int | None = None
        self.ended_in_a_shell = False
        """True if an attached shell had control when the program ended."""
        self.ended = asyncio.Event()
        self._size, self._process = size, Process(self._show, self.replay.is_behind, throttle)
        self._was_seen = False
        self._is_stopped = False
        self._last_activity = time.monotonic()

    async def start(self, program: Program) -> None:
        await self._process.start(program, self._size)
        self.pid = self._process.pid

    async def run(self, idle_timeout: timedelta | None) -> None:
        """Follow the program until it, and everything that it started, has ended."""
        idling = asyncio.create_task(self._stop_when_idle(idle_timeout)) if idle_timeout else None
        code = None
        async for notice in self._process.notices():
            if notice["type"] == "exit":
                code = notice["code"]
            elif self._controller and self._controller.is_shell:
                self._is_stopped = True
                self._controller.notify("stopped")
            else:
                self.signal(signal.SIGCONT)  # A browser has no shell to go back to.
        if idling:
            idling.cancel()
        await self._process.close()
        self.exit_code = -signal.SIGKILL if code is None else code
        log.debug("terminal %s ended with code %d", self.info.id, self.exit_code)
        self.ended_in_a_shell = bool(self._controller and self._controller.is_shell)
        self.ended.set()
        for viewer in self.viewers:
            viewer.notify("exit", code=self.exit_code)

    @contextmanager
    def watched_by(
        self, viewer: Viewer, identity: Identity, *, takes_control: bool = False
    ) -> Generator[None]:
        """Attach the viewer for the length of the block."""
        self.viewers.append(viewer)
        self.control.join(viewer, identity, takes=takes_control)
        if self.ended.is_set():
            viewer.notify("exit", code=self.exit_code)
        try:
            yield
        finally:
            self.viewers.remove(viewer)
            self.control.leave(viewer)

    def resize(self, viewer: Viewer, size: Size) -> None:
        """Note the viewer's size, and resize the terminal if that viewer has control."""
        viewer.size = size
        if viewer is self._controller:
            self._follow_control()

    async def type(self, viewer: Viewer, data: bytes) -> None:
        if data := self.control.admit(viewer, data):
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

    def _follow_control(self) -> None:
        """Give the terminal its controller's size, and tell each viewer how things stand."""
        before, self._controller = self._controller, self.control.controller
        if self._is_stopped and self._controller is not before:
            self.signal(signal.SIGCONT)
        if self._controller and self._controller is not before:
            self._welcome(self._controller)
        # No program is left to redraw the last screen of a terminal that has ended.
        if self._controller and self._controller.size != self._size and not self.ended.is_set():
            self._size = self._controller.size
            self.replay.resize(self._size)
            self._process.resize(self._size)
            for viewer in self.viewers:
                viewer.follow_resize()
        size = {"rows": self._size.rows, "cols": self._size.cols}
        for viewer in self.viewers:
            viewer.notify("control", **self.control.described_to(viewer), **size)

    def _welcome(self, controller: Viewer) -> None:
        """Let the first controller answer the program's queries, and redraw a returning shell."""
        if not self._was_seen:
            controller.answers_replay = self._was_seen = True
            controller.redraw()
        elif controller.is_shell:
            controller.redraw()

    async def _stop_when_idle(self, timeout: timedelta) -> None:
        while (left := self._last_activity + timeout.total_seconds() - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self._process.stop()
