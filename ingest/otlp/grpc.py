"""Receive OTLP over gRPC. Messages stay bytes, since the spool keeps them as they came."""

from collections.abc import AsyncIterator
from functools import partial

import grpc

from ...core import log
from .access import Access
from .intake import MAX_BODY_BYTES, Intake
from .refusals import Cause, Refusal

_SERVICES = {
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "metrics": "opentelemetry.proto.collector.metrics.v1.MetricsService",
}
_CODES = {code.value[0]: code for code in grpc.StatusCode}


def unbound_server(intake: Intake, access: Access) -> grpc.aio.Server:
    """Return a server for the three OTLP services, which does not listen on a port yet."""
    server = grpc.aio.server(
        options=[
            # By default a second server would share the port, and take half of the requests.
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", MAX_BODY_BYTES),
        ]
    )
    for signal, service in _SERVICES.items():
        # A stream of one message is the same on the wire as a unary call, but lets the token be
        # checked before the message is read.
        export: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_unary_rpc_method_handler(
            partial(_export, intake, access, signal)
        )
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service, {"Export": export})]
        )
    return server


async def _export(
    intake: Intake,
    access: Access,
    signal: str,
    messages: AsyncIterator[bytes],
    context: "grpc.aio.ServicerContext[bytes, bytes]",
) -> bytes:
    try:
        access.require({key: str(value) for key, value in context.invocation_metadata() or ()})
        body = await anext(messages, None)
        if body is None:
            raise Refusal(Cause.BAD_REQUEST, "the call has no message.")
        with intake.reserving_memory() as reserve:
            reserve(len(body))
            return (await intake.accept(signal, "protobuf", body)).SerializeToString()
    except Refusal as refusal:
        log.debug("refused a gRPC call: %s", refusal.cause.name)
        details = (("grpc-status-details-bin", refusal.status().SerializeToString()),)
        await context.abort(_CODES[refusal.cause.grpc_code], str(refusal), details)
