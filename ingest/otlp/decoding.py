"""An OTLP request body, in protobuf or JSON, as flat records that are the same for both."""

from collections.abc import Iterator

from ...core.model.decoding import SHAPE_ERRORS
from ...runtimes.base.otlp_record import OtlpRecord

SIGNALS = ("logs", "traces", "metrics")


def records(signal: str, encoding: str, body: bytes) -> Iterator[OtlpRecord | None]:
    """Each log record, span or data point; None in place of one that cannot be read."""
    if encoding == "json":
        from .from_json import records_in
    else:
        from .from_protobuf import records_in
    return records_in(signal, body)


def check(signal: str, encoding: str, body: bytes) -> int:
    """How many records will be rejected. Raises ValueError if the body is no use at all."""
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
