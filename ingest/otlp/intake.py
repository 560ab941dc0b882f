"""Check a request's body, spool it and build the response, for both HTTP and gRPC."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from google.protobuf.json_format import ParseDict
from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from ...core.errors import reason
from ...core.fs import spool
from ...runtimes.base.otlp_record import TooManyParts
from .decoding import check
from .refusals import Cause, Refusal

MAX_BODY_BYTES = 32 << 20
_MAX_HELD_BYTES = 4 * MAX_BODY_BYTES
_THREADS = 2

_RESPONSES = {
    "logs": (ExportLogsServiceResponse, "rejected_log_records"),
    "traces": (ExportTraceServiceResponse, "rejected_spans"),
    "metrics": (ExportMetricsServiceResponse, "rejected_data_points"),
}


def _gunzip(body: bytes) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)


def _inflate(body: bytes) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(body, MAX_BODY_BYTES + 1)
    if len(plain) <= MAX_BODY_BYTES and (stream.unused_data or not stream.eof):
        raise EOFError("the stream does not end where the body does")
    return plain


# Each function stops one byte past the limit, so a decompression bomb costs no more than a large
# body.
COMPRESSIONS: dict[str, Callable[[bytes], bytes]] = {
    "identity": bytes,
    "gzip": _gunzip,
    "deflate": _inflate,
}


class Intake:
    """The threads that check and spool bodies, and the limit on the memory of waiting requests."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS)
        self._held_bytes = 0

    @contextmanager
    def reserving_memory(self) -> Generator[Callable[[int], None]]:
        """Yield a function that counts a request's bytes as they arrive, and refuses too many."""
        held = 0

        def reserve(size: int) -> None:
            nonlocal held
            held += size
            self._held_bytes += size
            require_allowed_size(held)
            if self._held_bytes > _MAX_HELD_BYTES:
                limit = f"{_MAX_HELD_BYTES >> 20} MiB"
                raise Refusal(
                    Cause.RETRY_LATER, f"over {limit} of requests are waiting. Send again."
                )

        try:
            yield reserve
        finally:
            self._held_bytes -= held

    async def accept(
        self, signal: str, encoding: str, body: bytes, compression: str = "identity"
    ) -> Message:
        """Check and spool the body, and return the signal's response once the body is on disk."""
        outcome = await asyncio.get_running_loop().run_in_executor(
            self._threads, _outcome_of, signal, encoding, body, compression
        )
        if isinstance(outcome, tuple):
            raise Refusal(*outcome)
        return outcome

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


def require_allowed_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal(
            Cause.TOO_LARGE,
            f"the body is over the limit of {MAX_BODY_BYTES >> 20} MiB, counted after "
            "decompression. Send smaller batches.",
        )


def _outcome_of(
    signal: str, encoding: str, body: bytes, compression: str
) -> Message | tuple[Cause, str]:
    """Return the response, or the cause and the message of the refusal.

    An exception that passes through a future is part of a reference cycle, and its traceback would
    keep the decompressed body in memory until the garbage collector next runs.
    """
    try:
        return _accept(signal, encoding, body, compression)
    except Refusal as refusal:
        return refusal.cause, str(refusal)


def _accept(signal: str, encoding: str, body: bytes, compression: str) -> Message:
    try:
        body = COMPRESSIONS[compression](body)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(
            Cause.BAD_REQUEST, f"the body is not {compression}: {reason(error)}."
        ) from error
    require_allowed_size(len(body))
    try:
        rejected = check(signal, encoding, body)
    except (TooManyParts, MemoryError) as limit:
        why = f"the body is over the limit of {str(limit) or 'memory'}. Send smaller batches."
        raise Refusal(Cause.TOO_LARGE, why) from None
    except ValueError as error:
        raise Refusal(Cause.BAD_REQUEST, reason(error)) from error
    try:
        if body:
            spool.put(f"otlp {signal} {encoding}", body)
    except OSError as error:
        raise Refusal(
            Cause.RETRY_LATER, f"cannot spool the request: {reason(error)}. Send it again later."
        ) from error
    response, count = _RESPONSES[signal]
    if not rejected:
        return response()
    why = f"{rejected:,} malformed record(s) were left out. The others were taken."
    return ParseDict({"partial_success": {count: rejected, "error_message": why}}, response())
