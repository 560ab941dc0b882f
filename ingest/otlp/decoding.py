"""Decode an OTLP request body, in protobuf or JSON, to flat records that are the same for both."""

from collections.abc import Iterator

from ...core.model.decoding import SHAPE_ERRORS
from ...runtimes.base.otlp_record import OtlpRecord

SIGNALS = ("logs", "traces", "metrics")


def records(signal: str, encoding: str, body: bytes) -> Iterator[OtlpRecord | None]:
    """Yield each log record, span or data point, and None for each that cannot be read."""
    if encoding == "json":
        from .from_json import records_in
    else:
        from .from_protobuf import records_in
    return records_in(signal, body)


def check(signal: str, encoding: str, body: bytes) -> int:
    """Return how many records will be rejected.

    Raise `ValueError` if the whole body is unusable.
    """
    if signal not in SIGNALS:
        raise ValueError(f"{signal!r} is not an OTLP signal")
    if encoding == "json":
        from .from_json import count_rejected
    else:
        from .from_protobuf import count_rejected
    try:
        return count_rejected(signal, body)
    except SHAPE_ERRORS as error:
        raise ValueError(f"the body is not OTLP {signal} in {encoding}: {error}") from None
