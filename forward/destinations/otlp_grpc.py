"""Sends OTLP over gRPC, with the SDK's encoders and the protocol's own stubs.

The SDK's gRPC exporter has no public way to learn a call's status, or the pause that it asks for.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import (  # pyright: ignore[reportMissingTypeStubs]
    LogsServiceStub,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from ...core.errors import BeaconError, reason
from ..protocol import Failed, Rejected, Unavailable
from ..retry_after import end_of_pause
from .otlp_answers import CHECK_TOKEN, TIMEOUT_SECONDS, TooLarge, check_partial

Setting = Callable[[str], str]
"""Gives the value of an `OTEL_EXPORTER_OTLP_*` variable, by the end of its name."""

_SIGNALS: dict[str, tuple[Any, Any]] = {
    "logs": (LogsServiceStub, encode_logs),
    "traces": (TraceServiceStub, encode_spans),
}
_COMPRESSIONS = {
    "": grpc.Compression.NoCompression,
    "none": grpc.Compression.NoCompression,
    "gzip": grpc.Compression.Gzip,
    "deflate": grpc.Compression.Deflate,
}


class GrpcClient:
    """A channel to the receiver of one signal."""

    def __init__(
        self, endpoint: str, signal: str, headers: Mapping[str, str], setting: Setting
    ) -> None:
        make_stub, self._encode = _SIGNALS[signal]
        self._channel = _open_channel(endpoint, setting)
        self._stub = make_stub(self._channel)
        self._metadata = tuple(headers.items())

    def send(self, items: Sequence[object]) -> None:
        request = self._encode(items)
        try:
            answer = self._stub.Export(request, metadata=self._metadata, timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            raise _failure(error) from None
        check_partial(answer.SerializeToString())

    def close(self) -> None:
        self._channel.close()


def _open_channel(endpoint: str, setting: Setting) -> grpc.Channel:
    compression = _COMPRESSIONS.get(setting("COMPRESSION").strip().lower())
    if compression is None:
        raise BeaconError("OTEL_EXPORTER_OTLP_COMPRESSION must be gzip, deflate or none.")
    url = urlsplit(endpoint)
    target, insecure = url.netloc or endpoint, setting("INSECURE").lower()
    if url.scheme != "https" and (insecure == "true" if insecure else url.scheme == "http"):
        return grpc.insecure_channel(target, compression=compression)
    files = (setting(name) for name in ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE"))
    try:
        root, key, chain = (Path(file).read_bytes() if file else None for file in files)
    except OSError as error:
        raise BeaconError(
            f"cannot read {error.filename}: {reason(error)}. "
            "Check the OTEL_EXPORTER_OTLP_* variables."
        ) from None
    if bool(key) != bool(chain):
        raise BeaconError("OTEL_EXPORTER_OTLP_CLIENT_KEY and _CLIENT_CERTIFICATE must both be set.")
    credentials = grpc.ssl_channel_credentials(root, key, chain)
    return grpc.secure_channel(target, credentials, compression=compression)


def _failure(error: grpc.RpcError) -> Exception:
    code = error.code().name
    answer = f"the gRPC call ended with {code}"
    # The same code also stands for throttling.
    if code == "RESOURCE_EXHAUSTED" and "larger than max" in (error.details() or ""):
        return TooLarge(answer)
    if code == "INVALID_ARGUMENT":
        return Rejected(answer)
    if code in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
        return Unavailable(answer + CHECK_TOKEN)
    kind = Failed if code in ("INTERNAL", "UNKNOWN") else Unavailable
    return kind(answer, _retry_at(error))


def _retry_at(error: Any) -> datetime | None:
    """Return the end of the pause in a `RetryInfo`, among the status's details or by itself."""
    metadata: dict[str, bytes] = dict(error.trailing_metadata() or ())
    with suppress(DecodeError):
        status: Any = Status.FromString(metadata.get("grpc-status-details-bin", b""))
        infos = [each.value for each in status.details if each.Is(RetryInfo.DESCRIPTOR)]
        for info in filter(None, [*infos, metadata.get("google.rpc.retryinfo-bin")]):
            return end_of_pause(RetryInfo.FromString(info).retry_delay.ToNanoseconds() / 1e9)
    return None
