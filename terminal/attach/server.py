"""The server's end of the socket. Only its owner can connect, who could run the program anyway."""

import asyncio
import signal
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

import msgspec

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.locks import locked
from ...core.model.decoding import Json
from ..control import Identity
from ..program import Program, Size, TerminalInfo
from ..terminal import Terminal
from ..terminals import Terminals
from ..viewer import Viewer, until_either
from .protocol import VERSION, Unframer, framed, server_lock_path, socket_path
from .shell_output import shell_messages

_RETRY_SECONDS = 2

Messages = AsyncIterator[bytes | Json]


@asynccontextmanager
async def accepting(terminals: Terminals) -> AsyncGenerator[None]:
    """Accept connections during the block.

    If there are several servers, one has the socket, and another takes it over when that one stops.
    """

    async def listen(stack: AsyncExitStack) -> bool:
        async with AsyncExitStack() as attempt:
            with suppress(BeaconError, OSError):
                attempt.enter_context(locked(server_lock_path(), 0))
                path = socket_path()
                server = await asyncio.start_unix_server(partial(_serve, terminals), path)
                attempt.callback(_remove, path)
                attempt.callback(server.close)
                path.chmod(0o600)
                await stack.enter_async_context(attempt.pop_all())
                return True
        return False

    async def keep_trying(stack: AsyncExitStack) -> None:
        while not await listen(stack):
            await asyncio.sleep(_RETRY_SECONDS)

    async with AsyncExitStack() as stack:
        if not await listen(stack):
            stack.callback(asyncio.create_task(keep_trying(stack)).cancel)
        yield


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        path.parent.rmdir()


async def _serve(
    terminals: Terminals, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Start the program that one client asks for, and make the client its viewer."""
    messages = _messages(reader)
    writer.write(framed({"type": "ready"}))
    # When the server stops, this task is cancelled, for which Python 3.11 would print a traceback.
    endings = (asyncio.CancelledError, ConnectionError, ValueError, TypeError, KeyError)
    with closing(writer), suppress(*endings):
        try:
            program, about, size = _parse_request(await anext(messages, b""))
            terminal = await terminals.start(program, about, size)
        except BeaconError as error:
            log.failure("refused to start a terminal", error)
            writer.write(framed({"type": "refused", "reason": str(error)}))
            return
        writer.write(framed({"type": "started", "id": terminal.info.id}))
        viewer = Viewer(size, is_shell=True)
        has_joined = terminal.info is not about
        with terminal.watched_by(viewer, Identity(), takes_control=has_joined):
            await until_either(
                _send_output(terminals, terminal, viewer, writer),
                _handle_input(terminal, viewer, messages, has_joined=has_joined),
            )


def _parse_request(hello: bytes | Json) -> tuple[Program, TerminalInfo, Size]:
    if isinstance(hello, bytes) or hello.get("version") != VERSION:
        raise BeaconError("the server is another version of Beacon. Restart it.")
    return (
        msgspec.convert(hello["program"], Program),
        msgspec.convert(hello["about"], TerminalInfo),
        msgspec.convert(hello["size"], Size),
    )


async def _messages(reader: asyncio.StreamReader) -> Messages:
    unframer = Unframer()
    while data := await reader.read(1 << 16):
        for message in unframer.feed(data):
            yield message


async def _send_output(
    terminals: Terminals, terminal: Terminal, viewer: Viewer, writer: asyncio.StreamWriter
) -> None:
    async for message in shell_messages(terminal, viewer):
        # No exit notice is sent at shutdown, so the viewer can tell that the server stopped.
        if not (terminals.is_closing and isinstance(message, dict)):
            writer.write(framed(message))
            await writer.drain()


async def _handle_input(
    terminal: Terminal, viewer: Viewer, messages: Messages, *, has_joined: bool
) -> None:
    """Apply the client's keys, sizes and signals. A key press also takes control."""
    async for message in messages:
        if isinstance(message, bytes):
            await terminal.type(viewer, message)
        elif message["type"] == "resize":
            terminal.resize(viewer, msgspec.convert(message, Size))
            if terminal.control.controller is not viewer:
                viewer.redraw()
        elif message["number"] == signal.SIGHUP and (
            has_joined or not terminal.control.may_hang_up(viewer)
        ):
            # Only the shell's viewer ends. The program goes on for the browser.
            viewer.notify("exit", code=-signal.SIGHUP)
        else:
            terminal.signal(signal.Signals(message["number"]))
