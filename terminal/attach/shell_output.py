"""Chooses what a shell is shown: the program's own output, or a mirror while another has control.

The output then suits another window's size, and a notice written into it would scroll away with
the program's text. So the mirror is drawn on the alternate screen, with the notice in a row of its
own, and the program's screen is drawn again when control returns.
"""

import asyncio
import time
from collections.abc import AsyncIterator

from ...core.model.decoding import Json
from ...core.model.text import one_line
from ..terminal import Terminal
from ..viewer import Viewer

_ALTERNATE_SCREEN = b"\x18\x1b[?1049h"
_MAX_NAME_LENGTH = 24
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.05, 0.3
_PAUSE_PER_SECOND_OF_DRAWING = 10


async def shell_messages(terminal: Terminal, shell: Viewer) -> AsyncIterator[bytes | Json]:
    """Yield the output and the notices for a shell, until the exit."""
    notice = None
    async for message in shell.messages(terminal.replay):
        if isinstance(message, dict):
            if message["type"] == "exit" and notice and terminal.ended.is_set():
                yield await terminal.replay.present(with_queries=False, for_shell=True)
            yield message
            if message["type"] != "control":
                continue
            if not (notice or message["yours"]):
                yield _ALTERNATE_SCREEN
            notice = None if message["yours"] else _notice_about(message["holder"])
        elif not notice:
            yield message
        if notice:
            began = time.monotonic()
            mirror = await terminal.replay.mirror(shell.size, notice)
            pause = (time.monotonic() - began) * _PAUSE_PER_SECOND_OF_DRAWING
            yield mirror
            await asyncio.sleep(min(max(pause, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS))


def _notice_about(holder: Json) -> str:
    who = "another shell" if holder["kind"] == "shell" else "the browser"
    if holder["kind"] == "device":
        who = f'the device "{one_line(holder["name"], _MAX_NAME_LENGTH)}"'
    absence = "" if holder["connected"] else " (not connected)"
    return f" Beacon: {who} has control{absence}. Press a key to take it back. "
