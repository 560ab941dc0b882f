"""Shows each page's times and days in the time zone of the browser that asks for it.

`static/zone.js` puts the zone's name in a cookie. A request without it gets the configured zone.
"""

from contextlib import ExitStack, suppress
from urllib.parse import unquote

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from ..core.config.timezone import using_zone
from ..core.errors import BeaconError

ZONE_COOKIE = "beacon_zone"


class BrowserZoneMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as stack:
            cookies = HTTPConnection(scope).cookies if scope["type"] == "http" else {}
            if name := cookies.get(ZONE_COOKIE):
                # A browser may know a zone that Python does not. Each page names the one it used.
                with suppress(BeaconError):
                    stack.enter_context(using_zone(unquote(name)))
            await self._app(scope, receive, send)
