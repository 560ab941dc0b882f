"""Runs one terminal's emulator in a thread of its own.

A few bytes of output can take seconds to emulate. The library releases the GIL meanwhile, so such
output delays only its own terminal.
"""

import asyncio
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

from ...core import log
from ..program import Size
from .drawing import draw, draw_and_spoil
from .emulator import Emulator, EmulatorError
from .mirror import draw_mirror

_BATCH_BYTES = 64 * 1024
_MAX_WAITING_JOBS = 16

_Job = Callable[[], object]
_Result = TypeVar("_Result")


class ScreenKeeper:
    """Takes output and sizes in the event loop, and applies them in order."""

    def __init__(self, size: Size) -> None:
        self._emulator, self._batch = Emulator.blank(size), bytearray()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        # An executor's thread would hold up the server's exit.
        threading.Thread(target=_work, args=[self._jobs], daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def write(self, output: bytes) -> None:
        """Take output. It is emulated once there is a batch of it, or the screen is needed."""
        self._batch += output
        if len(self._batch) >= _BATCH_BYTES:
            self._submit_batch()

    def is_behind(self) -> bool:
        return self._jobs.qsize() > _MAX_WAITING_JOBS

    def resize(self, size: Size) -> None:
        self._submit_batch()
        self._jobs.put(lambda: self._emulator.resize(size))

    async def drawn(self, *, for_shell: bool) -> tuple[bytes, bytes]:
        """Return what draws the screen as of this call, and the output's unfinished end."""

        def screen_and_end() -> tuple[bytes, bytes]:
            unfinished = self._emulator.unfinished()
            return self._draw(unfinished, for_shell=for_shell), unfinished

        return await self._after_output(screen_and_end)

    async def mirrored(self, window: Size, notice: str) -> bytes:
        return await self._after_output(lambda: draw_mirror(self._emulator, window, notice))

    async def _after_output(self, action: Callable[[], _Result]) -> _Result:
        """Run `action` in the emulator's thread, once the output so far has been emulated."""
        result: Future[_Result] = Future()

        def job() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(action())
                except Exception as error:
                    result.set_exception(error)

        self._submit_batch()
        self._jobs.put(job)
        return await asyncio.wrap_future(result)

    def _submit_batch(self) -> None:
        output, self._batch = bytes(self._batch), bytearray()
        self._jobs.put(lambda: self._emulator.write(output))

    def _draw(self, unfinished: bytes, *, for_shell: bool) -> bytes:
        try:
            return draw(self._emulator.save(), for_shell=for_shell)
        except EmulatorError:
            # The library cannot copy every state that output can cause. It can copy a redrawn one.
            size = Size(self._emulator.get("ROWS"), self._emulator.get("COLS"))
            screen, self._emulator = draw_and_spoil(self._emulator), Emulator.blank(size)
            self._emulator.write(screen + unfinished)
            return draw(self._emulator.save(), for_shell=for_shell)


def _work(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        try:
            job()
        except EmulatorError as error:
            log.failure("a terminal's screen could not be kept", error)
        del job  # It refers to the keeper, whose end is what ends this thread.
