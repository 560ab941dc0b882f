"""Decides whether a request came from another machine, and whether it is meant for Beacon.

A proxy connects from loopback as the local user does, so the address says nothing. Every sign that
is used here can only take rights away, so a client gains nothing by forging one.
"""

import re

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core.config.settings import Remote

# Any port is allowed, since an SSH tunnel may serve the page on another port than the bound one.
LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::(\d{1,5}))?", re.IGNORECASE)
# With this prefix, a browser lets no other host and no plain HTTP page set the cookie.
DEVICE_COOKIE = "__Host-beacon_device"
PAIRING_PAGE = "/pair"
_ON_DEVICE_PORT = "beacon.on_device_port"
_PROXY_HEADER = re.compile(
    r"forwarded|via|x-forwarded-.*|x-real-ip|x-original-.*|(cf-connecting|true-client)-ip"
)


def on_device_port(app: ASGIApp) -> ASGIApp:
    """Wrap the dashboard for the port that `listen` names, where no request is local."""

    async def marked(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, _ON_DEVICE_PORT: True}, receive, send)

    return marked


def is_remote(request: HTTPConnection, remote: Remote | None) -> bool:
    """Return whether the request shows any sign of a proxy or a device.

    `remote` is None if the config cannot be read, and so may name a proxy.
    """
    if request.scope.get(_ON_DEVICE_PORT):
        return True
    if remote and remote.origin is None:
        return False
    return (
        any(map(_PROXY_HEADER.fullmatch, request.headers))
        # nginx adds no header unless it is told to, but its older releases use this version.
        or request.scope.get("http_version") == "1.0"
        or request.scope["path"] == PAIRING_PAGE
        or (DEVICE_COOKIE in request.cookies and not _shares_cookies(request, remote))
        or (remote is not None and _names_origin(request, remote))
    )


def is_for_origin(request: HTTPConnection, remote: Remote) -> bool:
    """Return whether a remote request's Host and Origin are those of `[remote]`."""
    wanted, host = remote.host() or "", request.headers.get("host", "").lower()
    # A proxy may drop the port from Host, or put its own target there.
    is_rewritten = request.scope["scheme"] in ("http", "ws") and bool(
        LOCAL_HOST.fullmatch(host) or host in (_without_port(wanted), remote.listen)
    )
    # A browser leaves Origin out only when it reads a page or a file.
    is_read = request.scope.get("method") in ("GET", "HEAD")
    origin = request.headers.get("origin", f"https://{wanted}" if is_read else None)
    return (is_rewritten or host.removesuffix(":443") == wanted) and origin == f"https://{wanted}"


def _names_origin(request: HTTPConnection, remote: Remote) -> bool:
    wanted, host = remote.host() or "", request.headers.get("host", "").lower()
    if local := LOCAL_HOST.fullmatch(host):
        # An origin that names the dashboard's own port by mistake must not lock the user out.
        is_its_host = host == wanted and local[1] != str(request.scope["server"][1])
    else:
        is_its_host = _without_port(host) == _without_port(wanted)
    return (
        is_its_host
        or request.headers.get("origin") == f"https://{wanted}"
        or request.headers.get("referer", "").startswith(f"https://{wanted}/")
    )


def _shares_cookies(request: HTTPConnection, remote: Remote | None) -> bool:
    """Return whether devices use another port of this host, whose cookies a browser sends here."""
    if not (remote and remote.listen):
        return False
    return _without_port(request.headers.get("host", "")) == _without_port(remote.host() or "")


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)
