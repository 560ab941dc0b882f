"""Lists what a paired device may ask for. A route that is not listed here is refused."""

from collections.abc import Iterable

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from ..live_config import present_config
from ..visitors import device_of

_DASHBOARD = {
    "/",
    "/session/{id:path}",
    "/lineage",
    "/alerts",
    "/alerts/{id}",
    "/usage",
    "/health",
    "/api/sessions",
    "/api/session/{id:path}",
    "/api/step/{id}",
    "/api/lineage",
    "/api/alerts",
    "/api/health",
    "/static",
}
_TERMINALS = {
    "/terminals",
    "/terminals/screen",
    "/xterm/{name}",
    "/api/launch/sessions",
    "/api/terminal/setup",
    "/api/terminal/layout",
    "/ws/launch/{handle}",
}
TERMINALS_HIDDEN = "terminals are hidden from paired devices by [remote] allow_terminal_view."


def limit_devices(routes: Iterable[object]) -> None:
    """Make each route refuse a device, unless the device only reads and the route is listed."""
    for route in routes:
        assert isinstance(route, Route | WebSocketRoute | Mount)
        route.app = _limited(route.app, route.path)


def _limited(app: ASGIApp, path: str) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        if device_of(HTTPConnection(scope)):
            is_read = scope["type"] == "websocket" or scope["method"] in ("GET", "HEAD")
            if not (is_read and (path in _DASHBOARD or path in _TERMINALS)):
                raise HTTPException(
                    403, "this is not open to a paired device. Do it on Beacon's own machine."
                )
            if path in _TERMINALS and not present_config().remote.allow_terminal_view:
                raise HTTPException(403, TERMINALS_HIDDEN)
        await app(scope, receive, send)

    return limited
