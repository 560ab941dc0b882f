"""Bind a port, and serve HTTP on it inside a running event loop."""

import asyncio
import os
import signal
import socket
import ssl
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from ...core.errors import BeaconError, reason
from .connections import Connection, Connections

SHUTDOWN_SECONDS = 3
_BACKLOG = 2048


def until_signalled() -> asyncio.Event:
    """Return an event that is set when the process gets SIGINT or SIGTERM."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def listener(address: str, port: int, flag: str) -> socket.socket:
    """Return a listening socket. An error names `flag` as the way to choose another port."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        bound_socket = socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else reason(error)
        raise cannot_listen(address, port, flag, cause) from error
    # Connections inherit this. Without it an answer's body waits 40 ms behind its headers.
    bound_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound_socket


def cannot_listen(address: str, port: int, flag: str, cause: str) -> BeaconError:
    return BeaconError(
        f"cannot listen on port {port} of {address}: {cause}. "
        f"Choose another port with {flag}, or stop the program that has this one."
    )


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None]:
        """Leave the signals to the caller, which has more than this server to stop."""
        yield


@asynccontextmanager
async def serving_http(
    bound_socket: socket.socket,
    app: ASGIApp,
    largest_frame: int | None = None,
    tls: Callable[[], ssl.SSLContext] | None = None,
    *,
    is_extra: bool = False,
) -> AsyncGenerator[None]:
    """Serve `app` during the block. Websockets are accepted only with a `largest_frame`.

    `tls` is called for each connection, so that a certificate can be renewed. A port that
    `is_extra` gets fewer connections than the three usual ones.
    """
    config = uvicorn.Config(
        app,
        http="h11",
        ws="websockets-sansio" if largest_frame else "none",
        ws_max_size=largest_frame or 0,
        ws_per_message_deflate=False,
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = _HttpServer(config)
    state = server.server_state
    connections = Connections(state.connections, partial(Connection, config, state, {}), is_extra)
    # uvicorn gets no socket, because it would accept connections without a limit.
    running = asyncio.create_task(server.serve([]))
    tasks = [
        asyncio.create_task(connections.accept(bound_socket, tls)),
        asyncio.create_task(connections.close_late_ones()),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        connections.cancel_handshakes()
        bound_socket.close()
        server.should_exit = True
        await running
