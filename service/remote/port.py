"""Opens, moves and closes the devices' port as `[remote]` changes, and renews its certificate."""

import asyncio
import socket
import ssl
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from starlette.types import ASGIApp

from ...core import log
from ...core.config.settings import Remote
from ...core.errors import BeaconError
from ...core.fs.files import expanded
from ...core.fs.layout import lock_path
from ...core.fs.locks import Busy, locked
from ...core.model.text import printable
from ...ingest.otlp.listening import listener, serving_http
from ...terminal.program import MAX_FRAME_SIZE
from ...web.live_config import file_version, last_valid_remote
from ...web.remote.arrival import on_device_port
from .certificate import server_context, valid_until

_CHECK_SECONDS = 0.5


def any_server_lock_path() -> Path:
    """Return the path of the lock that every running dashboard shares."""
    return lock_path("remote")


def is_port_served(remote: Remote) -> bool:
    # The lock is asked for as shared, so that two who ask do not take each other for a server.
    with suppress(Busy), locked(_port_lock_path(remote), 0, shared=True):
        return False
    return True


def _port_lock_path(remote: Remote) -> Path:
    """Return the path of the lock that a server holds while it has the port of `listen`."""
    scheme = "https" if remote.certificate else "http"
    return lock_path(f"remote-{scheme}-{'-'.join(map(str, remote.address() or ()))}")


def bind(address: tuple[str, int]) -> socket.socket:
    return listener(*address, "`listen` under [remote]")


@asynccontextmanager
async def serving_devices(app: ASGIApp) -> AsyncGenerator[None]:
    """Keep the devices' port as `[remote]` says during the block. A problem is only a warning."""
    port, stopping = _DevicePort(on_device_port(app)), asyncio.Event()

    async def follow() -> None:
        while not stopping.is_set():
            try:
                await asyncio.wait_for(stopping.wait(), _CHECK_SECONDS)
            except TimeoutError:
                await port.update()

    with locked(any_server_lock_path(), 1, shared=True):
        await port.update()
        following = asyncio.create_task(follow())
        try:
            yield
        finally:
            stopping.set()
            await following
            await port.close()


class _DevicePort:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._serving: AsyncExitStack | None = None
        self._wanted: object = None
        self._context: ssl.SSLContext | None = None
        self._loaded: object = None
        self._problem: str | None = None

    async def update(self) -> None:
        # While the config has a mistake the port stays, so that devices are told why they fail.
        remote = last_valid_remote() or Remote()
        address = remote.address() if remote.origin else None
        if (wanted := (address, remote.certificate, remote.key)) != self._wanted:
            await self.close()
            self._wanted, self._context, self._loaded, self._problem = wanted, None, None, None
        if address is None:
            return
        try:
            if remote.certificate:
                self._load_certificate(remote)
            if not self._serving and (self._context or not remote.certificate):
                await self._open(remote, address)
        except BeaconError as error:
            if str(error) != self._problem:
                self._problem = str(error)
                log.failure("the devices' port has a problem", error)
                with suppress(OSError):
                    print(f"warning: paired devices: {printable(str(error))}", file=sys.stderr)
        else:
            self._problem = None

    async def close(self) -> None:
        if self._serving:
            await self._serving.aclose()
            self._serving = None

    def _load_certificate(self, remote: Remote) -> None:
        """Load the files if they have changed. If that fails, the last good pair stays in use."""
        paths = (remote.certificate or "", remote.key or "")
        version = [remote.origin, *(file_version(expanded(path)) for path in paths)]
        if version != self._loaded:
            self._loaded = version
            self._context = server_context(remote)
            valid_until(remote, self._context)

    async def _open(self, remote: Remote, address: tuple[str, int]) -> None:
        if is_port_served(remote):
            return  # Another server of this folder has the port, until it stops.
        async with AsyncExitStack() as stack:
            bound = stack.enter_context(bind(address))
            stack.enter_context(locked(_port_lock_path(remote), 1))
            tls = self._current_context if remote.certificate else None
            await stack.enter_async_context(
                serving_http(bound, self._app, MAX_FRAME_SIZE, tls, is_extra=True)
            )
            self._serving = stack.pop_all()

    def _current_context(self) -> ssl.SSLContext:
        assert self._context
        return self._context
