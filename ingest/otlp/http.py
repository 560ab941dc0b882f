"""Receive OTLP over HTTP, and serve `/healthz`."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core import log
from ...core.model.decoding import Json
from ...core.model.text import to_json
from .access import Access
from .connections import BODY_SECONDS
from .decoding import SIGNALS
from .intake import COMPRESSIONS, Intake, require_allowed_size
from .refusals import RETRY_SECONDS, Cause, Refusal, late_body

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_ENCODINGS = {_JSON: "json", _PROTOBUF: "protobuf"}
_HEADERS = {
    Cause.NO_TOKEN: {"WWW-Authenticate": "Bearer"},
    Cause.RETRY_LATER: {"Retry-After": str(RETRY_SECONDS)},
}


def application(
    intake: Intake, access: Access, health: Callable[[], Json], routes: Sequence[BaseRoute]
) -> ASGIApp:
    """Return the ASGI application. Every route, including `routes`, is subject to `access`."""

    def report_health(_: Request) -> Response:
        return Response(to_json(health()), media_type=_JSON)

    exports = [
        Route(f"/v1/{signal}", partial(_export, intake, signal), methods=["POST"])
        for signal in SIGNALS
    ]
    routed = Starlette(
        routes=[*exports, Route("/healthz", report_health), *routes],
        exception_handlers={404: _no_such_path, 405: _wrong_method},
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            access.require(request.headers)
        except Refusal as refusal:
            await _refuse(request, refusal)(scope, receive, send)
        else:
            await routed(scope, receive, send)

    return guarded


async def _export(intake: Intake, signal: str, request: Request) -> Response:
    encoding = _ENCODINGS.get(_media_type(request))
    compression = request.headers.get("content-encoding", "").strip().lower() or "identity"
    try:
        if not encoding:
            raise Refusal(Cause.UNSUPPORTED, f"Content-Type must be {_PROTOBUF} or {_JSON}.")
        if compression not in COMPRESSIONS:
            raise Refusal(Cause.UNSUPPORTED, "Content-Encoding must be gzip, deflate or absent.")
        require_allowed_size(int(request.headers.get("content-length", 0)))
        with intake.reserving_memory() as reserve:
            body = await _read_body(request, reserve)
            return _response(request, await intake.accept(signal, encoding, body, compression))
    except Refusal as refusal:
        return _refuse(request, refusal)


async def _read_body(request: Request, reserve: Callable[[int], None]) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                reserve(len(chunk))
                body += chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise late_body(BODY_SECONDS) from error
    return bytes(body)


def _no_such_path(request: Request, _: Exception) -> Response:
    paths = ", ".join(f"/v1/{signal}" for signal in SIGNALS)
    return _refuse(request, Refusal(Cause.NO_SUCH_PATH, f"no such path. OTLP goes to {paths}."))


def _wrong_method(request: Request, error: Exception) -> Response:
    allowed: dict[str, str] = getattr(error, "headers", None) or {}
    response = _refuse(request, Refusal(Cause.WRONG_METHOD, "this path does not take that method."))
    response.headers.update(allowed)
    return response


def _refuse(request: Request, refusal: Refusal) -> Response:
    log.debug("refused an HTTP request: %s", refusal.cause.name)
    response = _response(request, refusal.status(), refusal.cause.http_status)
    response.headers.update(_HEADERS.get(refusal.cause, {}))
    return response


def _response(request: Request, message: Message, status: int = 200) -> Response:
    """Encode the response as the request was encoded, or in JSON if that is no OTLP encoding."""
    if _media_type(request) == _PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=_PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, media_type=_JSON)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
