"""Makes one attempt to send with one of the OpenTelemetry SDK's exporters.

By itself, an exporter retries, logs, and reports only that it failed. So each gets a client that
raises on a failure. No message quotes the receiver or a library, since either may echo a header.
"""

import logging
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, Literal

import grpc
import requests
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.util.re import parse_env_headers

from ...core.config.destinations import OtlpForward
from ...core.errors import BeaconError
from ...core.fs.files import expanded
from ...core.fs.textfile import read_text
from ..protocol import Rejected, Unavailable

Signal = Literal["logs", "traces"]

_TIMEOUT_SECONDS = 5.0
_EXPORTERS = {
    "logs": ("log_exporter", "OTLPLogExporter"),
    "traces": ("trace_exporter", "OTLPSpanExporter"),
}
_CHECK_TOKEN = ". Check headers_file or OTEL_EXPORTER_OTLP_HEADERS"

# The SDK's warning about a malformed header quotes it.
logging.getLogger("opentelemetry").addHandler(logging.NullHandler())
logging.getLogger("opentelemetry").propagate = False


class TooLarge(Rejected):
    """The request was refused for its size, so smaller ones may be accepted."""


class Exporter:
    """The SDK's exporter for one signal, set up from the config and the `OTEL_*` variables."""

    def __init__(self, forward: OtlpForward, signal: Signal) -> None:
        self._errors: list[Exception] = []
        protocol = forward.protocol or _otel_variable(signal, "PROTOCOL") or "http"
        if protocol not in ("grpc", "http", "http/protobuf"):
            raise BeaconError("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf.")
        if not (endpoint := forward.endpoint) and not _otel_variable(signal, "ENDPOINT"):
            raise BeaconError("it has no address. Set endpoint, or OTEL_EXPORTER_OTLP_ENDPOINT.")
        options: dict[str, Any] = {
            "headers": _headers(forward, signal),
            "timeout": _TIMEOUT_SECONDS,
        }
        module, name = _EXPORTERS[signal]
        if protocol != "grpc":
            protocol, options["session"] = "http", _HttpClient(self._errors)
            base = endpoint and endpoint.rstrip("/").removesuffix("/v1/logs")
            endpoint = base and f"{base}/v1/{signal}"
        make = getattr(
            import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.{module}"), name
        )
        try:
            self._exporter: Any = make(endpoint=endpoint, **options)
        except Exception as error:  # The SDK has no common type for a bad setting.
            raise BeaconError(
                f"the exporter did not start ({type(error).__name__}). "
                "Check the OTEL_EXPORTER_OTLP_* variables."
            ) from None
        if protocol == "grpc":
            # The gRPC exporter has no public way to learn the status.
            self._exporter._client = _GrpcClient(self._exporter._client)

    def export(self, items: Sequence[object]) -> None:
        """Send the items in one request. Raise `Unavailable` or `Rejected` if that fails."""

        def attempt() -> None:
            try:
                if self._exporter.export(items).name != "SUCCESS":
                    raise Unavailable("the exporter failed")
            except (Unavailable, Rejected) as failure:
                self._errors.append(failure)
            except Exception as error:
                self._errors.append(Unavailable(f"the exporter failed ({type(error).__name__})"))

        self._errors.clear()
        # A socket's timeout starts again with each byte, so it cannot end an answer that trickles
        # in.
        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(_TIMEOUT_SECONDS + 1)
        if thread.is_alive():
            raise Unavailable(f"no answer in {_TIMEOUT_SECONDS:g} seconds")
        if self._errors:
            raise self._errors[0]

    def close(self) -> None:
        self._exporter.shutdown()


class _HttpClient(requests.Session):
    """An HTTP session that records each failure and raises it, so the SDK does not retry."""

    def __init__(self, errors: list[Exception]) -> None:
        super().__init__()
        self._errors = errors

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            # Without `verify`, REQUESTS_CA_BUNDLE would override the OTLP certificate.
            response = super().request(*arguments, **options, verify=self.verify)
            _check_http(response)
        except (Unavailable, Rejected) as failure:
            self._errors.append(failure)
        except (OSError, ValueError) as error:
            self._errors.append(Unavailable(f"it cannot be reached ({type(error).__name__})"))
        else:
            return response
        raise self._errors[-1]


def _check_http(response: requests.Response) -> None:
    status = response.status_code
    answer = f"it answered HTTP {status}"
    if status == 413:
        raise TooLarge(answer)
    if status in (400, 422):
        raise Rejected(answer)
    if not 200 <= status < 300:
        raise Unavailable(answer + (_CHECK_TOKEN if status in (401, 403) else ""))
    if "html" in response.headers.get("Content-Type", ""):
        raise Unavailable("it answered with a web page, so it is not an OTLP receiver")
    with suppress(DecodeError):
        _check_partial(response.content)


def _check_partial(answer: bytes) -> None:
    """Raise `Rejected` if the answer says that some of the records were refused."""
    # The answers for logs and for spans have the same fields under other names.
    if refused := ExportLogsServiceResponse.FromString(answer).partial_success.rejected_log_records:
        raise Rejected(f"it refused {refused} of the records")


class _GrpcClient:
    """A wrapper for the SDK's gRPC stub that raises `Unavailable` or `Rejected`."""

    def __init__(self, stub: Any) -> None:
        self._stub = stub

    def Export(self, **options: Any) -> None:
        try:
            _check_partial(self._stub.Export(**options).SerializeToString())
        except grpc.RpcError as error:
            code = error.code().name
            answer = f"the gRPC call ended with {code}"
            # The same code also stands for throttling.
            if code == "RESOURCE_EXHAUSTED" and "larger than max" in (error.details() or ""):
                raise TooLarge(answer) from None
            if code == "INVALID_ARGUMENT":
                raise Rejected(answer) from None
            is_denied = code in ("UNAUTHENTICATED", "PERMISSION_DENIED")
            raise Unavailable(answer + (_CHECK_TOKEN if is_denied else "")) from None


def _otel_variable(signal: Signal, name: str) -> str:
    """Return the signal's own `OTEL_EXPORTER_OTLP_*` variable, or else the general one."""
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}")
    return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")


def _headers(forward: OtlpForward, signal: Signal) -> dict[str, str]:
    """Return the headers from the environment, overridden by those in `headers_file`."""
    headers = dict(parse_env_headers(_otel_variable(signal, "HEADERS"), liberal=True))
    if not all(_is_header(*header) for header in headers.items()):
        raise BeaconError("OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs of ASCII text.")
    if forward.headers_file:
        path = expanded(forward.headers_file)
        for number, line in enumerate(read_text(path).splitlines(), 1):
            if line.strip() and not line.startswith("#"):
                name, _, value = (part.strip() for part in line.partition(":"))
                if not (value and _is_header(name.lower(), value)):
                    raise BeaconError(f"line {number} of {path} must be `Name: value`, in ASCII.")
                headers[name.lower()] = value
    return headers


def _is_header(name: str, value: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9_.-]+", name)) and value.isascii() and value.isprintable()
