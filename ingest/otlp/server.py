"""Binding the two ports, and running both receivers on the caller's event loop."""

import asyncio
import os
import socket
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import NamedTuple

import uvicorn
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from ...core.decoding import Json
from ...core.errors import BeaconError, reason
from .access import Access, is_loopback
from .http import application
from .intake import Intake

_PARTING_SECONDS = 3


class Listening(NamedTuple):
    host: str
    grpc_port: int
    http_port: int
    token: str | None = None


@asynccontextmanager
async def receiving(
    listening: Listening, health: Callable[[], Json], routes: Sequence[BaseRoute] = ()
) -> AsyncGenerator[Listening]:
    """Gives the ports that were bound. `routes` share the HTTP port, and its rules of access."""
    address = _address_of(listening.host)
    access = _access_to(listening, address)
    intake = Intake()
    async with AsyncExitStack() as stack:
        stack.callback(intake.close)
        listener = stack.enter_context(_listener(address, listening.http_port, "--otlp-http-port"))
        grpc_port = await stack.enter_async_context(
            _serving_grpc(address, listening.grpc_port, intake, access)
        )
        await stack.enter_async_context(
            _serving_http(listener, application(intake, access, health, routes))
        )
        yield listening._replace(grpc_port=grpc_port, http_port=listener.getsockname()[1])


def _address_of(host: str) -> str:
    """One address, so that the one that is judged is the one that is bound. IPv4 comes first."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise BeaconError(
            f"cannot listen on {host!r}: {reason(error)}. Give --host an address of this machine."
        ) from error
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])


def _access_to(listening: Listening, address: str) -> Access:
    token = listening.token
    if token and not (token.isascii() and token.isprintable()):
        raise BeaconError("the token cannot be sent in a header. Use one line of printable ASCII.")
    if is_loopback(address):
        return Access(token, listening.host.lower())
    if not token:
        raise BeaconError(
            f"{listening.host} is not loopback, so senders must give a bearer token. "
            "Name a file that holds one with --token-file, or set BEACON_OTLP_TOKEN."
        )
    return Access(token, None)


def _listener(address: str, port: int, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else reason(error)
        raise _cannot_listen(address, port, flag, cause) from error
    # Connections inherit this. Without it an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _cannot_listen(address: str, port: int, flag: str, cause: str) -> BeaconError:
    return BeaconError(
        f"cannot listen on port {port} of {address}: {cause}. "
        f"Choose another port with {flag}, or stop the program that has this one."
    )


@asynccontextmanager
async def _serving_grpc(
    address: str, port: int, intake: Intake, access: Access
) -> AsyncGenerator[int]:
    # gRPC reads this as it loads. Its fork handlers would run for every worker that a round starts.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    from .grpc import unbound_server

    flag = "--otlp-grpc-port"
    # gRPC's own error does not give the cause.
    _listener(address, port, flag).close()
    server = unbound_server(intake, access)
    try:
        bound = server.add_insecure_port(
            f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        )
    except RuntimeError as error:
        raise _cannot_listen(address, port, flag, "gRPC could not bind it") from error
    await server.start()
    try:
        yield bound
    finally:
        await server.stop(_PARTING_SECONDS)


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None]:
        """Signals are the caller's, who has more than this server to stop."""
        yield


@asynccontextmanager
async def _serving_http(listener: socket.socket, app: ASGIApp) -> AsyncGenerator[None]:
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_PARTING_SECONDS,
    )
    server = _HttpServer(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running
