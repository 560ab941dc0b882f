"""The websocket of a terminal. Binary frames are its output and input, and text frames are JSON."""

from contextlib import suppress

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from ..terminal.program import Size
from ..terminal.terminal import Terminal
from ..terminal.viewer import Viewer, until_either
from . import asking
from .launching import terminal_of

_POLICY_VIOLATION = 1008


class _Resize(Size, frozen=True, tag="resize"):
    pass


class _Take(msgspec.Struct, tag="take"):
    pass


async def view(socket: WebSocket) -> None:
    terminal, given = terminal_of(socket), socket.query_params
    size = {name: asking.number(socket, name) for name in ("rows", "cols") if given.get(name)}
    viewer = Viewer(asking.checked(size, Size))
    await socket.accept()
    with suppress(WebSocketDisconnect), terminal.watched_by(viewer, takes_control="take" in given):
        await until_either(_send(socket, terminal, viewer), _obey(socket, terminal, viewer))


async def _send(socket: WebSocket, terminal: Terminal, viewer: Viewer) -> None:
    async for message in viewer.messages(terminal.replay):
        await (
            socket.send_bytes(message) if isinstance(message, bytes) else socket.send_json(message)
        )
    await socket.close()


async def _obey(socket: WebSocket, terminal: Terminal, viewer: Viewer) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (data := message.get("bytes")) is not None:
            await terminal.type(viewer, data)
            continue
        try:
            order = msgspec.json.decode(message["text"], type=_Resize | _Take)
        except (ValueError, RecursionError):
            await socket.close(
                _POLICY_VIOLATION, "not a resize to 1..1000 rows and cols, nor a take"
            )
            return
        if isinstance(order, _Resize):
            terminal.resize(viewer, order)
        else:
            terminal.give_control(viewer)
