"""Admits a remote request if it has a paired device's credential. The local token is ignored."""

from typing import NamedTuple

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core import log
from ...core.errors import BeaconError
from ...core.remote.devices import Device, device_with
from ..live_config import last_valid_remote, present_config
from ..rendering import as_json, public_page
from ..visitors import as_device
from .allowed import TERMINALS_HIDDEN
from .arrival import DEVICE_COOKIE, PAIRING_PAGE, is_for_origin, is_remote
from .pairing import Pairings
from .sockets import serve_while_allowed


class _Refusal(NamedTuple):
    """Strangers read these messages, so they name no path. Each must fit a websocket's close."""

    status: int
    message: str


_BROKEN = _Refusal(503, "Beacon's files have a mistake. Run `beacon doctor` on its machine.")
_OFF = _Refusal(403, "Paired devices are turned off.")
_FOREIGN = _Refusal(403, "Only the dashboard's own pages, at its own address, may send requests.")
_NOT_PAIRED = _Refusal(
    401, "This device is not paired, or was revoked. Run `beacon remote pair` on Beacon's machine."
)
_STRANGER = Device("", "", may_type=False)
_PUBLIC_FILES = {
    f"/static/{name}" for name in ("icon.svg", "theme.css", "pages.css", "page.js", "pair.js")
}


class DeviceGate:
    """The way into the dashboard for every request that is not the local user's."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._pairings = app, Pairings()

    def must_handle(self, request: HTTPConnection) -> bool:
        return is_remote(request, last_valid_remote())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        found, method, path = self._identify(request), scope.get("method"), scope["path"]
        may_pair = isinstance(found, Device) or found is _NOT_PAIRED
        is_read = method in ("GET", "HEAD")
        if is_read and path in _PUBLIC_FILES and found is not _FOREIGN:
            await self._app(as_device(scope, _STRANGER), receive, send)
        elif may_pair and is_read and path == PAIRING_PAGE:
            await public_page("pair", 200, refusal=None)(scope, receive, send)
        elif may_pair and (method, path) == ("POST", "/api/pair"):
            response = await self._pairings.answer(Request(scope, receive))
            await response(scope, receive, send)
        elif isinstance(found, _Refusal):
            await _response(found, path)(scope, receive, send)
        elif scope["type"] == "websocket":
            await serve_while_allowed(
                self._app, as_device(scope, found), receive, send, lambda: self._why_close(request)
            )
        else:
            await self._app(as_device(scope, found), receive, send)

    def _identify(self, request: HTTPConnection) -> Device | _Refusal:
        try:
            config = present_config()
        except BeaconError:
            return _BROKEN
        if config.remote.origin is None:
            return _OFF
        if not is_for_origin(request, config.remote):
            return _FOREIGN
        try:
            return device_with(request.cookies.get(DEVICE_COOKIE, "")) or _NOT_PAIRED
        except BeaconError as error:
            log.failure("the paired devices could not be read", error)
            return _BROKEN

    def _why_close(self, socket: HTTPConnection) -> str | None:
        """Return why the device may no longer watch a terminal, or None if it still may."""
        if isinstance(found := self._identify(socket), _Refusal):
            return found.message
        remote = last_valid_remote()
        return None if remote and remote.allow_terminal_view else TERMINALS_HIDDEN


def _response(refusal: _Refusal, path: str) -> Response:
    if path.startswith(("/api/", "/ws/")):
        return as_json({"error": refusal.message}, refusal.status)
    return public_page("pair", refusal.status, refusal=refusal.message)
