"""Checks the token, host and origin of every request.

Other users of the machine can reach the port, and any web page can send requests to it.
A request from a proxy or a device goes to `remote/gate.py`, where the token counts for nothing.
"""

import hmac
import re
import secrets
import time
from datetime import timedelta
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..core.fs.expiry import remove_expired
from ..core.fs.files import replace_file
from ..core.fs.layout import (
    dashboard_token_path,
    lock_path,
    tickets_folder,
)
from ..core.fs.locks import locked
from .remote.arrival import LOCAL_HOST
from .remote.gate import DeviceGate

_TICKET = re.compile("[0-9a-f]{64}")
_TICKET_LIFETIME = timedelta(minutes=2)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def dashboard_token() -> str:
    """Return the token, and first make a new one if the file is missing, short or not private."""
    path = dashboard_token_path()
    with locked(lock_path("token"), 5):
        # A token that other users could read is no longer a secret.
        is_private = path.exists() and not path.stat().st_mode & 0o077
        if not (is_private and len(path.read_bytes().strip()) >= 32):
            replace_file(path, f"{secrets.token_urlsafe(32)}\n".encode())
        return path.read_text(errors="replace").strip()


def new_ticket() -> str:
    """Return a ticket that signs a browser in once.

    Other users can read a browser's command line, so the token itself must not go there.
    """
    remove_expired(tickets_folder(), _TICKET_LIFETIME)
    ticket = secrets.token_hex(32)
    replace_file(tickets_folder() / ticket, b"")
    return ticket


def _redeem_ticket(ticket: str | None) -> bool:
    """Use the ticket up, and return whether it was valid."""
    if not ticket or not _TICKET.fullmatch(ticket):
        return False
    path = tickets_folder() / ticket
    try:
        age = time.time() - path.stat().st_mtime
        path.unlink()
    except OSError:
        return False
    return age < _TICKET_LIFETIME.total_seconds()


class AuthMiddleware:
    """Refuses requests that are not authorised, and adds security headers to every response."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token, self._devices = app, token, DeviceGate(app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            handler = self._app
        elif self._devices.must_handle(request := HTTPConnection(scope)):
            handler = self._devices
        else:
            handler = self._intercept(request) or self._app
        await handler(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """Return a refusal or a sign-in redirect, or None to let the request through."""
        host = request.headers.get("host", "")
        local_host = LOCAL_HOST.fullmatch(host)
        # A browser sends no Origin with a plain GET, and always one with a websocket.
        assumed = f"http://{host}" if request.scope["type"] == "http" else None
        if not local_host or request.headers.get("origin", assumed) != f"http://{host}":
            return PlainTextResponse(
                "Only the dashboard's own pages on this machine may send requests.", 403
            )
        # A browser shares cookies between the ports of a host.
        cookie = f"beacon_{local_host[1]}"
        given = request.query_params.get("token")
        if self._is_token(given) or _redeem_ticket(given):
            rest = urlencode(
                [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
            )
            response = RedirectResponse(f"/?{rest}" if rest else "/", 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="strict")
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._is_token(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie)):
            return None
        return PlainTextResponse(
            "This needs the token. Run `beacon dashboard` for a link that signs you in, or send "
            "dashboard.token from Beacon's folder as a bearer token.",
            401,
            {"WWW-Authenticate": "Bearer"},
        )

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self._token.encode())
