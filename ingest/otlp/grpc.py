"""Receive OTLP over gRPC. Messages stay bytes, since the spool keeps them as they came."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import TypeAlias, cast

import grpc

from ...core import log
from .access import Access
from .connections import BODY_SECONDS, HEAD_SECONDS, max_connections
from .intake import MAX_BODY_BYTES, Intake
from .refusals import Cause, Refusal, late_body

_SERVICES = {
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "metrics": "opentelemetry.proto.collector.metrics.v1.MetricsService",
}
_CODES = {code.value[0]: code for code in grpc.StatusCode}
_IDLE_SECONDS = 60
_MAX_CALLS_PER_CONNECTION = 8
_TURNS, _TURN_SECONDS = 3, 0.25
# gRPC does not tell a handler how a message was compressed. No OTLP request starts with either of
# these: the first is no valid tag, and the others, which begin zlib's streams, are unused fields.
_COMPRESSION_OF_FIRST_BYTE = {b"\x1f": "gzip"} | {
    bytes([window << 4 | 8]): "deflate" for window in range(1, 8)
}

_Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


def unbound_server(intake: Intake, access: Access) -> grpc.aio.Server:
    """Return a server for the three OTLP services, which does not listen on a port yet."""
    server = grpc.aio.server(
        options=[
            # By default a second server would share the port, and take half of the requests.
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", MAX_BODY_BYTES),
            # gRPC would decompress the messages of all calls at once, and `Intake` takes turns.
            ("grpc.per_message_decompression", 0),
            ("grpc.max_concurrent_streams", _MAX_CALLS_PER_CONNECTION),
            ("grpc.max_allowed_incoming_connections", max_connections()),
            ("grpc.server_handshake_timeout_ms", HEAD_SECONDS * 1000),
            ("grpc.max_connection_idle_ms", _IDLE_SECONDS * 1000),
        ]
    )
    turns = asyncio.Semaphore(_TURNS)
    for signal, service in _SERVICES.items():
        # A stream of one message is the same on the wire as a unary call, but lets the token be
        # checked before the message is read.
        export: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_unary_rpc_method_handler(
            partial(_export, intake, access, turns, signal)
        )
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service, {"Export": export})]
        )
    return server


async def _export(
    intake: Intake,
    access: Access,
    turns: asyncio.Semaphore,
    signal: str,
    _: AsyncIterator[bytes],
    context: _Context,
) -> bytes:
    try:
        access.require({key: str(value) for key, value in context.invocation_metadata() or ()})
        return await _accept(intake, signal, await _read_message(context, turns))
    except Refusal as refusal:
        log.debug("refused a gRPC call: %s", refusal.cause.name)
        status = refusal.status()
    # gRPC keeps the exception that this raises. Inside the `except`, that would keep the body too.
    details = (("grpc-status-details-bin", status.SerializeToString()),)
    return await context.abort(_CODES[status.code], status.message, details)


async def _accept(intake: Intake, signal: str, body: bytes) -> bytes:
    compression = _COMPRESSION_OF_FIRST_BYTE.get(body[:1], "identity")
    with intake.reserving_memory() as reserve:
        reserve(len(body))
        return (await intake.accept(signal, "protobuf", body, compression)).SerializeToString()


async def _read_message(context: _Context, turns: asyncio.Semaphore) -> bytes:
    """Read the call's message.

    Its size is known only once all of it is in memory, so only a few calls may start at a time. A
    turn is short, so that a sender that stalls does not keep the others waiting.
    """
    async with turns:
        reading = asyncio.ensure_future(context.read())
        await asyncio.wait([reading], timeout=_TURN_SECONDS)
    try:
        body = cast(object, await asyncio.wait_for(reading, BODY_SECONDS))
    except TimeoutError as error:
        raise late_body(BODY_SECONDS) from error
    if not isinstance(body, bytes):
        raise Refusal(Cause.BAD_REQUEST, "the call has no message.")
    return body
