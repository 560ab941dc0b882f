"""Serves the frame in which xterm.js draws one terminal, and installs and serves xterm.js."""

import mimetypes

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..terminal import xterm
from .rendering import as_json, page
from .terminal_routes import require_terminals

# xterm.js needs inline styles. It has a frame of its own, so that no page that shows a transcript
# has to allow them.
_FRAME_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def frame(request: Request) -> Response:
    require_terminals(request)
    response = page(request, "screen")
    response.headers["Content-Security-Policy"] = _FRAME_POLICY
    return response


def file(request: Request) -> Response:
    """Serve a file of xterm.js, if its hash is the expected one."""
    name = request.path_params["name"]
    if not (content := xterm.verified(name)):
        raise HTTPException(
            404, "that is not a verified file of xterm.js. Run: beacon terminal setup"
        )
    headers = {"ETag": f'"{xterm.HASH_OF[name]}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    return Response(content, 200, headers, mimetypes.guess_type(name)[0])


def setup(request: Request) -> Response:
    """Report whether xterm.js is installed. A POST installs it first."""
    require_terminals(request)
    if request.method == "POST":
        xterm.set_up()
    return as_json(
        {"ready": xterm.is_ready(), "outdated": xterm.is_outdated(), "version": xterm.VERSION}
    )
