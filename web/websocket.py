"""Connects a page to a terminal over a websocket.

Binary frames carry the terminal's output and input. Text frames carry JSON control messages.
"""

import asyncio
import re
from contextlib import suppress

import msgspec
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from ..core.config.settings import Remote
from ..core.errors import BeaconError
from ..core.remote.devices import paired_devices
from ..terminal.control import Identity
from ..terminal.program import Size
from ..terminal.terminal import Terminal
from ..terminal.viewer import Viewer, until_either
from . import params
from .live_config import last_valid_remote
from .terminal_routes import require_terminal
from .visitors import device_of

_POLICY_VIOLATION = 1008
_BULK_BYTES = 2048  # static/connection.js has the same value.
# An ack can be stuck behind a paste that the program does not read.
_ACK_SECONDS = 2
_SECRET = re.compile("[0-9a-f]{32,128}")


class _Resize(Size, frozen=True, tag="resize"):
    pass


class _Take(msgspec.Struct, tag="take"):
    """A request to take control of the terminal."""


class _Ack(msgspec.Struct, tag="ack"):
    """The page's confirmation that it has received a large frame."""


class _Redraw(msgspec.Struct, tag="redraw"):
    """A request for the present screen, from a page that has fallen behind."""


async def view(socket: WebSocket) -> None:
    """Relay a terminal to one viewer until either side ends."""
    terminal, given = require_terminal(socket), socket.query_params
    size = {name: params.number(socket, name) for name in ("rows", "cols") if given.get(name)}
    viewer = Viewer(params.checked(size, Size), is_page="ack" in given)
    watching = terminal.watched_by(viewer, _identity(socket), takes_control="take" in given)
    await socket.accept()
    shared = (socket, terminal, viewer, asyncio.Event())
    with suppress(WebSocketDisconnect), watching:
        await until_either(_send(*shared), _receive(*shared))


def _identity(socket: WebSocket) -> Identity:
    secret, device = socket.query_params.get("viewer", ""), device_of(socket)
    if secret and not _SECRET.fullmatch(secret):
        raise HTTPException(
            400, "viewer must be 32 to 128 random hexadecimal digits, in lower case."
        )

    def settings() -> Remote | None:
        remote = last_valid_remote()
        with suppress(BeaconError):
            is_shown = remote and remote.origin and remote.allow_terminal_view
            if is_shown and device in paired_devices():
                return remote
        return None

    return Identity(secret, device, settings)


async def _send(
    socket: WebSocket, terminal: Terminal, viewer: Viewer, acked: asyncio.Event
) -> None:
    async for message in viewer.messages(terminal.replay):
        await (
            socket.send_bytes(message) if isinstance(message, bytes) else socket.send_json(message)
        )
        # A browser keeps reading however far behind its page is, so only an ack can set the pace.
        if "ack" in socket.query_params and len(message) >= _BULK_BYTES:
            with suppress(TimeoutError):
                await asyncio.wait_for(acked.wait(), _ACK_SECONDS)
            acked.clear()
    await socket.close()


async def _receive(
    socket: WebSocket, terminal: Terminal, viewer: Viewer, acked: asyncio.Event
) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (data := message.get("bytes")) is not None:
            await terminal.type(viewer, data)
            continue
        try:
            request = msgspec.json.decode(message["text"], type=_Resize | _Take | _Ack | _Redraw)
        except (ValueError, RecursionError):
            await socket.close(
                _POLICY_VIOLATION,
                "expected a take, an ack, a redraw, or a resize to 1..1000 rows and cols",
            )
            return
        if isinstance(request, _Resize):
            terminal.resize(viewer, request)
        elif isinstance(request, _Ack):
            acked.set()
        elif isinstance(request, _Redraw):
            viewer.redraw()
        else:
            terminal.control.take(viewer)
