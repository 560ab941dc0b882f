"""Serves the dashboard, on its own or beside the OTLP receivers."""

import asyncio
import signal
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from ..core.fs.layout import lock_path
from ..core.fs.locks import is_locked, locked
from ..handoff.launch.terminal_sessions import session_finder
from ..ingest.otlp.listening import listener, serving_http, until_signalled
from ..terminal.attach.server import accepting
from ..terminal.program import MAX_FRAME_SIZE
from ..terminal.terminals import Terminals
from ..web.app import create_app
from ..web.auth import dashboard_token, new_ticket
from .doctor import diagnose
from .installed_hooks import hook_warnings
from .remote.port import serving_devices

_ADDRESS = "127.0.0.1"


@asynccontextmanager
async def serving_dashboard(
    port: int, flag: str, on_stop: Callable[[int], None]
) -> AsyncGenerator[str]:
    """Serve the dashboard during the block, and yield its URL.

    `flag` is the option that an error names if the port is taken. `on_stop` is given the number of
    agents that ended with the server.
    """
    terminals = Terminals(session_finder)
    app = create_app(dashboard_token(), diagnose, hook_warnings, terminals)
    async with AsyncExitStack() as stack:
        bound = stack.enter_context(listener(_ADDRESS, port, flag))
        terminals.url = _url(bound.getsockname()[1])
        stack.callback(lambda: on_stop(terminals.stopped_agents))
        stack.push_async_callback(terminals.close)
        await stack.enter_async_context(serving_http(bound, app, MAX_FRAME_SIZE))
        await stack.enter_async_context(serving_devices(app))
        await stack.enter_async_context(accepting(terminals))
        port = bound.getsockname()[1]
        stack.enter_context(locked(_port_lock_path(port), 1))
        stack.callback(terminals.begin_closing)
        yield _url(port)


def _url(port: int) -> str:
    return f"http://{_ADDRESS}:{port}/"


def _port_lock_path(port: int) -> Path:
    """Return the path of the lock that Beacon holds while it serves on that port.

    Asking the port itself would give the token to whichever program listens there.
    """
    return lock_path(f"dashboard-{port}")


def sign_in_link(url: str, *, once: bool = False) -> str:
    """Return a link that signs a browser in. With `once`, it holds a ticket, not the token."""
    return f"{url}?token={new_ticket() if once else dashboard_token()}"


def run_dashboard(
    port: int, on_ready: Callable[[str], None], on_stop: Callable[[int], None]
) -> None:
    """Serve until SIGINT or SIGTERM, or return at once if Beacon already serves on that port."""
    if port and is_locked(_port_lock_path(port)):
        on_ready(_url(port))
        return

    async def run() -> None:
        stop = until_signalled()
        async with serving_dashboard(port, "--port", on_stop) as url:
            on_ready(url)
            await stop.wait()

    run_until_stopped(run())


def run_until_stopped(server: Coroutine[None, None, None]) -> None:
    """Run a server that stops at a signal, and ignore the signals that come while it exits."""
    try:
        asyncio.run(server)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
