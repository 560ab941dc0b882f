"""The frame in which xterm.js draws one terminal, its files, and their setup."""

import mimetypes

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..terminal import xterm
from .rendering import as_json, page
from .terminal_routes import terminals_of

# xterm.js writes style elements. With a frame of its own, no page with a transcript allows them.
_FRAME_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def frame(request: Request) -> Response:
    terminals_of(request)
    response = page(request, "screen")
    response.headers["Content-Security-Policy"] = _FRAME_POLICY
    return response


def file(request: Request) -> Response:
    name = request.path_params["name"]
    if not (content := xterm.verified(name)):
        raise HTTPException(404, "that is no verified file of xterm.js. Run: beacon terminal setup")
    headers = {"ETag": f'"{xterm.HASH_OF[name]}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    return Response(content, 200, headers, mimetypes.guess_type(name)[0])


def setup(request: Request) -> Response:
    terminals_of(request)
    if request.method == "POST":
        xterm.set_up()
    return as_json({"ready": xterm.is_ready(), "version": xterm.VERSION})
