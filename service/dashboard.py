"""Serving the dashboard, on its own or beside the receivers."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from ..core.fs.layout import lock_path
from ..core.fs.locks import is_locked, locked
from ..ingest.otlp.listening import listener, serving_http, until_signalled
from ..terminal.attach.server import accepting
from ..terminal.program import MAX_FRAME_SIZE
from ..terminal.terminals import Terminals
from ..web.app import create_app
from ..web.auth import dashboard_token, new_ticket
from .doctor import diagnose
from .installed_hooks import hook_warnings

_ADDRESS = "127.0.0.1"


@asynccontextmanager
async def hosting(port: int, flag: str) -> AsyncGenerator[str]:
    """Gives the page's address."""
    terminals = Terminals()
    app = create_app(dashboard_token(), diagnose, hook_warnings, terminals)
    async with AsyncExitStack() as stack:
        bound = stack.enter_context(listener(_ADDRESS, port, flag))
        stack.push_async_callback(terminals.close)
        await stack.enter_async_context(serving_http(bound, app, MAX_FRAME_SIZE))
        await stack.enter_async_context(accepting(terminals))
        port = bound.getsockname()[1]
        stack.enter_context(locked(_mark(port), 1))
        yield _url(port)


def _url(port: int) -> str:
    return f"http://{_ADDRESS}:{port}/"


def _mark(port: int) -> Path:
    """Locked while we serve there. To ask the port would give the token to whoever has it."""
    return lock_path(f"dashboard-{port}")


def signed_in(url: str, *, once: bool = False) -> str:
    return f"{url}?token={new_ticket() if once else dashboard_token()}"


def run_dashboard(port: int, on_ready: Callable[[str], None]) -> None:
    """Returns after SIGINT or SIGTERM; or at once, if Beacon serves on that port already."""
    if port and is_locked(_mark(port)):
        on_ready(_url(port))
        return

    async def run() -> None:
        stop = until_signalled()
        async with hosting(port, "--port") as url:
            on_ready(url)
            await stop.wait()

    asyncio.run(run())
