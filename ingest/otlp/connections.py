"""Limit the number of connections to a port, and the time that a client may keep one waiting.

uvicorn has no option for either. Its keep-alive timer starts only after a response and stops at the
next byte, and `limit_concurrency` accepts every connection before it refuses the request.
"""

import asyncio
import errno
import logging
import resource
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import h11
from starlette.requests import ClientDisconnect
from uvicorn.protocols.http.h11_impl import H11Protocol

HEAD_SECONDS = 10
BODY_SECONDS = 60
_SECONDS_TO_REFUSE = 2
"""The time that the receiver has to answer a late body, before the connection is closed."""
_QUIET_SECONDS = 0.25
_TLS_SHUTDOWN_SECONDS = 2
_MIN_CONNECTIONS, _MAX_CONNECTIONS = 8, 4096
_RESERVED_DESCRIPTORS = 64
_EXTRA_PORT_DIVISOR = 3

_log = logging.getLogger("uvicorn.error")


def max_connections() -> int:
    """Return the limit for one port.

    There are three ports, so a quarter of the descriptors is left for rounds and terminals.
    """
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if descriptors == resource.RLIM_INFINITY:
        return _MAX_CONNECTIONS
    return max(_MIN_CONNECTIONS, min((descriptors - _RESERVED_DESCRIPTORS) // 4, _MAX_CONNECTIONS))


class Connection(H11Protocol):
    """An HTTP connection that knows how long its client has kept it waiting."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.last_heard = self._step_began = time.monotonic()
        self._step = self.cycle, self.conn.their_state

    def data_received(self, data: bytes) -> None:
        self.last_heard = time.monotonic()
        super().data_received(data)

    def allowed_wait(self) -> float | None:
        """Return the seconds that the client has for its next step, or None if it owes none."""
        if self.conn.their_state is h11.SEND_BODY or self.transport.get_write_buffer_size():
            return BODY_SECONDS + _SECONDS_TO_REFUSE
        return HEAD_SECONDS if self.conn.their_state is h11.IDLE else None

    def close_if_late(self) -> None:
        """Close the connection if one step has taken too long. Sending a byte gains no time."""
        step, allowed = (self.cycle, self.conn.their_state), self.allowed_wait()
        if step != self._step or allowed is None:
            self._step, self._step_began = step, time.monotonic()
        elif time.monotonic() - self._step_began > allowed:
            self.transport.abort()


class Connections:
    """The HTTP connections of one port.

    `all_open` is uvicorn's own set. A connection that becomes a websocket is replaced in it by
    another type, so it is neither counted nor closed here.
    """

    def __init__(
        self, all_open: set[Any], new_connection: Callable[[], Connection], is_extra: bool
    ) -> None:
        self._divisor = _EXTRA_PORT_DIVISOR if is_extra else 1
        self._handshakes: list[asyncio.Task[None]] = []
        self._all_open, self._new_connection = all_open, new_connection
        self._has_been_full = False
        for logger in (_log, logging.getLogger("asyncio")):
            logger.addFilter(_WITHOUT_FLOODS)

    async def accept(
        self, listening: socket.socket, tls: Callable[[], ssl.SSLContext] | None
    ) -> None:
        """Accept one connection at a time. asyncio's server would take all that are waiting."""
        loop = asyncio.get_running_loop()
        listening.setblocking(False)
        while True:
            try:
                accepted, _ = await loop.sock_accept(listening)
                await self._make_room(listening)
                if tls:
                    await self._start_handshake(accepted, tls())
                else:
                    await loop.connect_accepted_socket(self._new_connection, accepted)
            except ConnectionError:
                continue
            except OSError:
                _log.exception("cannot accept a connection")
                await asyncio.sleep(1)

    def cancel_handshakes(self) -> None:
        for task in self._handshakes:
            task.cancel()

    async def _start_handshake(self, accepted: socket.socket, context: ssl.SSLContext) -> None:
        """Make the TLS handshake in a task, so that a silent client keeps no other waiting."""

        async def shake_hands() -> None:
            with suppress(OSError):
                await asyncio.get_running_loop().connect_accepted_socket(
                    self._new_connection,
                    accepted,
                    ssl=context,
                    ssl_handshake_timeout=HEAD_SECONDS,
                    ssl_shutdown_timeout=_TLS_SHUTDOWN_SECONDS,
                )

        self._handshakes = [task for task in self._handshakes if not task.done()]
        if len(self._handshakes) >= self._limit():
            self._handshakes.pop(0).cancel()
        self._handshakes.append(asyncio.create_task(shake_hands()))
        await asyncio.sleep(0)

    def _limit(self) -> int:
        return max(_MIN_CONNECTIONS, max_connections() // self._divisor)

    async def close_late_ones(self) -> None:
        while True:
            await asyncio.sleep(1)
            for connection in self._open():
                connection.close_if_late()

    def _open(self) -> list[Connection]:
        return [each for each in self._all_open if isinstance(each, Connection)]

    async def _make_room(self, listening: socket.socket) -> None:
        """Wait for a free place, and close the connection that has been silent longest to get one.

        If new connections were refused instead, idle ones would keep every agent out.
        """
        limit = self._limit()
        while len(self._all_open) >= limit and len(connections := self._open()) >= limit:
            if not self._has_been_full:
                self._has_been_full = True
                _log.error(
                    "port %d has reached its limit of %d connections, so idle ones are closed "
                    "early. If that many are needed, raise `ulimit -n`. This is reported once.",
                    listening.getsockname()[1],
                    limit,
                )
            waiting = (each for each in connections if each.allowed_wait() is not None)
            quietest = min(waiting, key=lambda each: each.last_heard, default=None)
            if quietest and time.monotonic() - quietest.last_heard > _QUIET_SECONDS:
                quietest.transport.abort()
                await asyncio.sleep(0)
            else:
                await asyncio.sleep(_QUIET_SECONDS / 10)


class _WithoutFloods(logging.Filter):
    """A filter for the errors that would print a traceback for every connection."""

    _has_run_out = False

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info and record.exc_info[1]
        if not (isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)):
            return not isinstance(error, ClientDisconnect)
        record.exc_info, record.args = None, ()
        record.msg = (
            "the server has run out of file descriptors, so requests wait or fail until some are "
            "closed. Raise `ulimit -n`. This is reported once."
        )
        is_first, self._has_run_out = not self._has_run_out, True
        return is_first


_WITHOUT_FLOODS = _WithoutFloods()
