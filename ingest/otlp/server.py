"""Bind the two OTLP ports, and run both receivers on the caller's event loop."""

import os
import socket
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from starlette.routing import BaseRoute

from ...core.errors import BeaconError, reason
from ...core.model.decoding import Json
from .access import Access, is_loopback
from .http import application
from .intake import Intake
from .listening import SHUTDOWN_SECONDS, cannot_listen, listener, serving_http


class Listening(NamedTuple):
    """The address, the ports and the token that the receivers use."""

    host: str
    grpc_port: int
    http_port: int
    token: str | None = None


@asynccontextmanager
async def receiving(
    listening: Listening, health: Callable[[], Json], routes: Sequence[BaseRoute] = ()
) -> AsyncGenerator[Listening]:
    """Run the receivers during the block, and yield the ports that were bound.

    `routes` share the HTTP port and its access rules.
    """
    address = _address_of(listening.host)
    access = _access_to(listening, address)
    intake = Intake()
    async with AsyncExitStack() as stack:
        stack.callback(intake.close)
        bound_socket = stack.enter_context(
            listener(address, listening.http_port, "--otlp-http-port")
        )
        grpc_port = await stack.enter_async_context(
            _serving_grpc(address, listening.grpc_port, intake, access)
        )
        await stack.enter_async_context(
            serving_http(bound_socket, application(intake, access, health, routes))
        )
        yield listening._replace(grpc_port=grpc_port, http_port=bound_socket.getsockname()[1])


def _address_of(host: str) -> str:
    """Resolve the host to one address, IPv4 if there is one.

    Using only one makes sure that the address that is checked is the one that is bound.
    """
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise BeaconError(
            f"cannot listen on {host!r}: {reason(error)}. Give --host an address of this machine."
        ) from error
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])


def _access_to(listening: Listening, address: str) -> Access:
    """Return the access rules for this address. Any but a loopback address needs a token."""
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


@asynccontextmanager
async def _serving_grpc(
    address: str, port: int, intake: Intake, access: Access
) -> AsyncGenerator[int]:
    # gRPC reads this as it loads. Its fork handlers would run for every worker that a round starts.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    from .grpc import unbound_server

    flag = "--otlp-grpc-port"
    # gRPC's own error does not give the cause.
    listener(address, port, flag).close()
    server = unbound_server(intake, access)
    try:
        bound = server.add_insecure_port(
            f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        )
    except RuntimeError as error:
        raise cannot_listen(address, port, flag, "gRPC could not bind it") from error
    await server.start()
    try:
        yield bound
    finally:
        await server.stop(SHUTDOWN_SECONDS)
