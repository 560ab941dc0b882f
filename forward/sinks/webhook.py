"""One HTTP POST that ends by a deadline, and follows no redirect."""

import socket
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from threading import Timer
from typing import Any
from urllib.error import URLError

from .errors import Refused, TimedOut, Undelivered, cause

# These speak of the sink as a whole, so there is no use in offering it the next alert.
_CLOSED_TO_ALL = {401, 404, 405, 407, 410, 429, 502, 503, 504}


class _Line(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    """Can be hung up. A socket's timeout starts anew with each byte, so a drip never meets it."""

    connection: HTTPConnection | None = None

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> Any:
        def connect(host: str, **settings: Any) -> Any:
            self.connection = http_class(host, **settings)
            return self.connection

        return super().do_open(connect, req, **options)

    def hang_up(self) -> None:
        if self.connection and (open_socket := self.connection.sock):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)


def post(url: str, headers: Mapping[str, str], body: bytes, deadline: float) -> None:
    usual = {"Content-Type": "application/json", "User-Agent": "beacon"}
    request = urllib.request.Request(url, body, {**usual, **headers})
    # Not build_opener: it follows a redirect with a GET, which drops the alert and reports success.
    opener, line = urllib.request.OpenerDirector(), _Line()
    for handler in (urllib.request.ProxyHandler(), line, urllib.request.UnknownHandler()):
        opener.add_handler(handler)
    seconds = max(deadline - time.monotonic(), 0.01)
    timer = Timer(seconds, line.hang_up)
    timer.daemon = True
    timer.start()
    try:
        with opener.open(request, timeout=seconds) as response:
            status: int = response.status
    except (OSError, HTTPException) as error:
        if time.monotonic() >= deadline:
            raise TimedOut from None
        below = error.reason if isinstance(error, URLError) else error
        if isinstance(below, ConnectionResetError | BrokenPipeError | HTTPException):
            raise Refused(f"it broke off its answer: {cause(below)}") from None
        raise Undelivered(f"cannot reach it: {cause(below)}") from None
    finally:
        timer.cancel()
    if 300 <= status < 400:
        raise Undelivered(f"it redirects (HTTP {status}), so give the final address as url")
    if not 200 <= status < 300:
        raise (Undelivered if status in _CLOSED_TO_ALL else Refused)(f"it answered HTTP {status}")
