"""Sends OTLP over HTTP, with the SDK's exporter.

By itself, an exporter retries, logs, and reports only that it failed. So it gets a session that
records a failure and raises it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import requests
from google.protobuf.message import DecodeError

from ...core.errors import BeaconError
from ..protocol import Failed, Rejected, Unavailable
from ..retry_after import parse_retry_after
from .otlp_answers import CHECK_TOKEN, TIMEOUT_SECONDS, TooLarge, check_partial

_EXPORTERS = {
    "logs": ("log_exporter", "OTLPLogExporter"),
    "traces": ("trace_exporter", "OTLPSpanExporter"),
}


class HttpClient:
    """The SDK's exporter for one signal. Without an endpoint, it reads the variables itself."""

    def __init__(self, endpoint: str | None, signal: str, headers: Mapping[str, str]) -> None:
        self._session = _Session()
        module, name = _EXPORTERS[signal]
        make = getattr(import_module(f"opentelemetry.exporter.otlp.proto.http.{module}"), name)
        base = endpoint and endpoint.rstrip("/").removesuffix("/v1/logs")
        try:
            self._exporter: Any = make(
                endpoint=base and f"{base}/v1/{signal}",
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                session=self._session,
            )
        except Exception as error:  # The SDK has no common type for a bad setting.
            raise BeaconError(
                f"the exporter did not start ({type(error).__name__}). "
                "Check the OTEL_EXPORTER_OTLP_* variables."
            ) from None

    def send(self, items: Sequence[object]) -> None:
        self._session.failure = None
        if self._exporter.export(items).name != "SUCCESS":
            raise self._session.failure or Unavailable("the exporter failed")

    def close(self) -> None:
        self._exporter.shutdown()


class _Session(requests.Session):
    """An HTTP session that records each failure and raises it, so the SDK does not retry."""

    failure: Exception | None = None

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            # Without `verify`, REQUESTS_CA_BUNDLE would override the OTLP certificate.
            response = super().request(*arguments, **options, verify=self.verify)
            _check(response)
        except (Unavailable, Rejected) as failure:
            self.failure = failure
        except (OSError, ValueError) as error:
            self.failure = Unavailable(f"it cannot be reached ({type(error).__name__})")
        else:
            return response
        raise self.failure


def _check(response: requests.Response) -> None:
    status = response.status_code
    answer = f"it answered HTTP {status}"
    if status == 413:
        raise TooLarge(answer)
    if status in (400, 422):
        raise Rejected(answer)
    if status in (401, 403):
        raise Unavailable(answer + CHECK_TOKEN)
    if not 200 <= status < 300:
        kind = Failed if status >= 500 and status not in (502, 503, 504) else Unavailable
        raise kind(answer, parse_retry_after(response.headers.get("Retry-After")))
    if "html" in response.headers.get("Content-Type", ""):
        raise Unavailable("it answered with a web page, so it is not an OTLP receiver")
    with suppress(DecodeError):
        check_partial(response.content)
