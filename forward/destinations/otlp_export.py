"""Makes one attempt to send to an OTLP receiver, over the protocol that is configured.

No message quotes the receiver or a library, since either may echo a header.
"""

import logging
import os
import threading
from collections.abc import Sequence
from functools import partial
from typing import Literal, Protocol

from opentelemetry.util.re import parse_env_headers

from ...core.config.destinations import OtlpForward
from ...core.errors import BeaconError
from ...core.fs.files import expanded
from ..headers import headers_in_file, is_header
from ..protocol import Rejected, Unavailable
from .otlp_answers import TIMEOUT_SECONDS

Signal = Literal["logs", "traces"]

# The SDK's warning about a malformed header quotes it.
logging.getLogger("opentelemetry").addHandler(logging.NullHandler())
logging.getLogger("opentelemetry").propagate = False


class _Client(Protocol):
    def send(self, items: Sequence[object]) -> None: ...

    def close(self) -> None: ...


class Exporter:
    """The sender of one signal, set up from the config and the `OTEL_*` variables."""

    def __init__(self, forward: OtlpForward, signal: Signal) -> None:
        setting = partial(_otel_variable, signal)
        protocol = forward.protocol or setting("PROTOCOL") or "http"
        if protocol not in ("grpc", "http", "http/protobuf"):
            raise BeaconError("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf.")
        if not (endpoint := forward.endpoint or setting("ENDPOINT")):
            raise BeaconError("it has no address. Set endpoint, or OTEL_EXPORTER_OTLP_ENDPOINT.")
        headers = _headers(forward, signal)
        self._client: _Client
        if protocol == "grpc":
            from .otlp_grpc import GrpcClient

            self._client = GrpcClient(endpoint, signal, headers, setting)
        else:
            from .otlp_http import HttpClient

            self._client = HttpClient(forward.endpoint, signal, headers)

    def export(self, items: Sequence[object]) -> None:
        """Send the items in one request. Raise `Unavailable` or `Rejected` if that fails."""
        errors: list[Exception] = []

        def attempt() -> None:
            try:
                self._client.send(items)
            except (Unavailable, Rejected) as failure:
                errors.append(failure)
            except Exception as error:
                errors.append(Unavailable(f"the exporter failed ({type(error).__name__})"))

        # A socket's timeout starts again with each byte, so it cannot end an answer that trickles
        # in.
        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(TIMEOUT_SECONDS + 1)
        if thread.is_alive():
            raise Unavailable(f"no answer in {TIMEOUT_SECONDS:g} seconds")
        if errors:
            raise errors[0]

    def close(self) -> None:
        self._client.close()


def _otel_variable(signal: Signal, name: str) -> str:
    """Return the signal's own `OTEL_EXPORTER_OTLP_*` variable, or else the general one."""
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}")
    return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")


def _headers(forward: OtlpForward, signal: Signal) -> dict[str, str]:
    """Return the headers from the environment, overridden by those in `headers_file`."""
    headers = dict(parse_env_headers(_otel_variable(signal, "HEADERS"), liberal=True))
    if not all(is_header(*header) for header in headers.items()):
        raise BeaconError("OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs of ASCII text.")
    return headers | (
        headers_in_file(expanded(forward.headers_file)) if forward.headers_file else {}
    )
