"""What both transports do with a request's body: check it, spool it, and word the answer."""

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
from ...runtimes.base.otlp_record import TooMany
from .decoding import check
from .refusals import Cause, Refusal

MAX_BODY_BYTES = 32 << 20
_MAX_HELD_BYTES = 4 * MAX_BODY_BYTES
_THREADS = 2

_ANSWERS = {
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


# Each stops one byte past the limit, so that a bomb costs no more than a large body.
COMPRESSIONS: dict[str, Callable[[bytes], bytes]] = {
    "identity": bytes,
    "gzip": _gunzip,
    "deflate": _inflate,
}


class Intake:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS)
        self._held_bytes = 0

    @contextmanager
    def holding(self) -> Generator[Callable[[int], None]]:
        """Gives a function that counts a request's bytes as they arrive, and refuses too many."""
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            held += size
            self._held_bytes += size
            insist_on_size(held)
            if self._held_bytes > _MAX_HELD_BYTES:
                limit = f"{_MAX_HELD_BYTES >> 20} MiB"
                raise Refusal(Cause.NOT_NOW, f"over {limit} of requests are waiting. Send again.")

        try:
            yield hold
        finally:
            self._held_bytes -= held

    async def accept(
        self, signal: str, encoding: str, body: bytes, compression: str = "identity"
    ) -> Message:
        """The signal's response, once the body is durable."""
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, _accept, signal, encoding, body, compression
        )

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


def insist_on_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal(
            Cause.TOO_LARGE,
            f"the body is over the limit of {MAX_BODY_BYTES >> 20} MiB, counted after "
            "decompression. Send smaller batches.",
        )


def _accept(signal: str, encoding: str, body: bytes, compression: str) -> Message:
    try:
        body = COMPRESSIONS[compression](body)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(Cause.BAD, f"the body is not {compression}: {reason(error)}.") from error
    insist_on_size(len(body))
    try:
        rejected = check(signal, encoding, body)
    except (TooMany, MemoryError) as limit:
        why = f"the body is over the limit of {str(limit) or 'memory'}. Send smaller batches."
        raise Refusal(Cause.TOO_LARGE, why) from None
    except ValueError as error:
        raise Refusal(Cause.BAD, reason(error)) from error
    try:
        if body:
            spool.put(f"otlp {signal} {encoding}", body)
    except OSError as error:
        raise Refusal(
            Cause.NOT_NOW, f"cannot spool the request: {reason(error)}. Send it again later."
        ) from error
    response, count = _ANSWERS[signal]
    if not rejected:
        return response()
    why = f"{rejected:,} malformed record(s) were left out. The others were taken."
    return ParseDict({"partial_success": {count: rejected, "error_message": why}}, response())
