"""Buffers the output and the notices that one viewer has not yet been sent."""

import asyncio
from collections.abc import AsyncIterator, Coroutine

from ..core.model.decoding import Json
from .program import Size
from .replay import Replay

_MAX_BEHIND = 4 << 20
# A page draws the present screen sooner than it would draw more than this.
_MAX_PAGE_BEHIND = 512 * 1024
_FRAME_BYTES = 256 * 1024


class Viewer:
    """A browser or a shell that watches a terminal.

    A viewer that falls too far behind loses what it missed, and starts again from the screen.
    """

    def __init__(self, size: Size, *, is_shell: bool = False, is_page: bool = False) -> None:
        self.size, self.is_shell = size, is_shell
        self.answers_replay = False
        """True for the first viewer to have control, which answers the program's first queries."""
        self._max_behind = _MAX_PAGE_BEHIND if is_page else _MAX_BEHIND
        self._output = bytearray()
        self._notices: dict[str, Json] = {}
        self._needs_replay = True
        self._is_spoilt = False
        self._has_news = asyncio.Event()

    def show(self, output: bytes) -> None:
        if len(self._output) > self._max_behind:
            self.redraw()
        if not self._needs_replay:
            self._output += output
        self._has_news.set()

    def redraw(self) -> None:
        """Send the present screen, in place of the output that has not been sent."""
        self._needs_replay = True
        self._output.clear()
        self._has_news.set()

    def follow_resize(self) -> None:
        """Plan a redraw if output for the old size is still to be sent. It may hold a query."""
        self._is_spoilt |= bool(self._output) and not self.is_shell

    def notify(self, kind: str, **details: object) -> None:
        """Queue a notice, in place of any unsent one of the same kind."""
        self._notices[kind] = {"type": kind, **details}
        self._has_news.set()

    async def messages(self, replay: Replay) -> AsyncIterator[bytes | Json]:
        """Yield output and notices until the exit. A new size precedes what was drawn in it."""
        while True:
            if control := self._notices.pop("control", None):
                yield control
            elif self._needs_replay or (self._is_spoilt and not self._output):
                self._is_spoilt = False
                answers, self.answers_replay, self._needs_replay = self.answers_replay, False, False
                screen = await replay.present(with_queries=answers, for_shell=self.is_shell)
                yield {"type": "replay", "answer": answers}
                for start in range(0, len(screen) or 1, _FRAME_BYTES):
                    yield screen[start : start + _FRAME_BYTES]
            elif self._output:
                piece = bytes(self._output[:_FRAME_BYTES])
                del self._output[:_FRAME_BYTES]
                yield piece
            elif self._notices:
                notice = self._notices.pop(next(iter(self._notices)))
                yield notice
                if notice["type"] == "exit":
                    return
            else:
                self._has_news.clear()
                await self._has_news.wait()


async def until_either(*directions: Coroutine[None, None, None]) -> None:
    """Run a connection's sending and receiving side by side. The first to end ends the other."""
    tasks = list(map(asyncio.create_task, directions))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
