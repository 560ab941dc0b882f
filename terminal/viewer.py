"""Buffers the output and the notices that one viewer has not yet been sent."""

import asyncio
from collections.abc import AsyncIterator, Coroutine

from ..core.model.decoding import Json
from .program import Size
from .replay import REPLAY_BYTES, Replay

_MAX_BEHIND = 4 << 20


class Viewer:
    """A browser or a shell that watches a terminal.

    A viewer that falls too far behind loses what it missed, and starts again from the replay.
    """

    def __init__(self, size: Size, *, is_shell: bool = False) -> None:
        self.size, self.is_shell = size, is_shell
        self.answers_replay = False
        """True if nobody has seen the replay, so the program still awaits answers to its queries.
        """
        self._output = bytearray()
        self._notices: dict[str, Json] = {}
        self._needs_replay = True
        self._has_news = asyncio.Event()

    def show(self, output: bytes) -> None:
        if len(self._output) > _MAX_BEHIND:
            self._needs_replay = True
            self._output.clear()
        if not self._needs_replay:
            self._output += output
        self._has_news.set()

    def notify(self, kind: str, **details: object) -> None:
        """Queue a notice, in place of any unsent one of the same kind."""
        self._notices[kind] = {"type": kind, **details}
        self._has_news.set()

    async def messages(self, replay: Replay) -> AsyncIterator[bytes | Json]:
        """Yield output and notices until the exit. A new size precedes what was drawn in it."""
        while True:
            if control := self._notices.pop("control", None):
                yield control
            elif self._needs_replay:
                self._needs_replay, whole = False, replay.whole()
                yield {"type": "replay", "answer": self.answers_replay}
                self.answers_replay = False
                yield whole
            elif self._output:
                piece = bytes(self._output[:REPLAY_BYTES])
                del self._output[:REPLAY_BYTES]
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
