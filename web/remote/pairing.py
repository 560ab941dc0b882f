"""Answers the request with which a browser exchanges a pairing code for its credential."""

import math
import time

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ...core import log
from ...core.errors import BeaconError
from ...core.remote.pairing import WrongCode, redeem_code
from ..rendering import as_json
from .arrival import DEVICE_COOKIE

_MAX_BODY = 1024
_WINDOW_SECONDS = 60
_ATTEMPTS_OF_ONE_ADDRESS, _ATTEMPTS_OF_ALL = 10, 100
_COOKIE_SECONDS = 400 * 24 * 3600  # Browsers keep none for longer.


class _Pairing(msgspec.Struct):
    code: str


class Pairings:
    """Pairs browsers, and limits how often they may fail."""

    def __init__(self) -> None:
        self._attempts: list[tuple[float, str]] = []

    async def answer(self, request: Request) -> Response:
        # This is the socket's address. A client can write whatever it likes in X-Forwarded-For.
        address = request.client.host if request.client else ""
        if seconds := self._seconds_to_wait(address):
            response = _error(f"Too many attempts to pair. Try again in {seconds} seconds.", 429)
            response.headers["Retry-After"] = str(seconds)
            return response
        # An attempt counts from its start, so that many at once cannot pass the limit.
        self._attempts.append(attempt := (time.monotonic(), address))
        response = await _pair(request)
        if response.status_code == 200 and attempt in self._attempts:
            self._attempts.remove(attempt)
        return response

    def _seconds_to_wait(self, address: str) -> int:
        start = time.monotonic() - _WINDOW_SECONDS
        self._attempts = [each for each in self._attempts if each[0] > start]
        own = [each for each in self._attempts if each[1] == address]
        for attempts, limit in (
            (own, _ATTEMPTS_OF_ONE_ADDRESS),
            (self._attempts, _ATTEMPTS_OF_ALL),
        ):
            if len(attempts) >= limit:
                return math.ceil(attempts[0][0] - start)
        return 0


async def _pair(request: Request) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_BODY:
            return _error(f"The request is longer than {_MAX_BODY} bytes.", 413)
    try:
        code = msgspec.json.decode(body, type=_Pairing).code
    except (ValueError, RecursionError):
        return _error('The request must be JSON with the key "code".', 400)
    try:
        old_credential = request.cookies.get(DEVICE_COOKIE, "")
        device, credential = await run_in_threadpool(redeem_code, code, old_credential)
    except WrongCode as error:
        return _error(str(error), 403)
    except BeaconError as error:
        log.failure("a pairing failed", error)
        return _error("Beacon could not save the pairing. Run `beacon doctor` on its machine.", 503)
    response = as_json({"device": device})
    response.set_cookie(
        DEVICE_COOKIE, credential, _COOKIE_SECONDS, secure=True, httponly=True, samesite="strict"
    )
    return response


def _error(message: str, status: int) -> Response:
    return as_json({"error": message}, status)
