"""Decode OTLP in protobuf. A request has the same fields as the `*Data` message of its signal."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from ...core.model.decoding import Json
from ...runtimes.base.otlp_record import (
    CUMULATIVE,
    MAX_NESTING,
    MAX_RECORDS,
    STATUS_ERROR,
    OtlpRecord,
    TooManyParts,
)
from ...runtimes.base.otlp_resource import Resource
from .protobuf_parts import require_few_parts

_SLACK_WHEN_SPOOLED = 3
"""A spooled body is checked only roughly, in case an older Beacon accepted it."""

_MESSAGES = {"logs": LogsData, "traces": TracesData, "metrics": MetricsData}
_LEVELS = {
    "logs": ("logs", "log_records"),
    "traces": ("spans", "spans"),
    "metrics": ("metrics", "metrics"),
}


def count_rejected(signal: str, body: bytes) -> int:
    """Check the body's size in records, and return 0: whatever parses has the right types."""
    counts = _counts(signal, _parse(signal, body))
    if any(total > MAX_RECORDS for total in accumulate(counts)):
        raise TooManyParts(f"{MAX_RECORDS:,} records")
    return 0


def _counts(signal: str, request: Any) -> Iterator[int]:
    """Yield the number of records in each group.

    An empty one counts as one, as it takes as long.
    """
    kind, members = _LEVELS[signal]
    for group in getattr(request, f"resource_{kind}"):
        yield not (scopes := getattr(group, f"scope_{kind}"))
        for scope in scopes:
            yield len(getattr(scope, members)) or 1
            for metric in scope.metrics if signal == "metrics" else ():
                if data := metric.WhichOneof("data"):
                    yield max(len(getattr(metric, data).data_points) - 1, 0)


def records_in(signal: str, body: bytes) -> Iterator[OtlpRecord | None]:
    request = _parse(signal, body, _SLACK_WHEN_SPOOLED)
    return {"logs": _logs, "traces": _spans, "metrics": _points}[signal](request)


def _parse(signal: str, body: bytes, slack: int = 1) -> Any:
    try:
        require_few_parts(_MESSAGES[signal], body, slack)
        return _MESSAGES[signal].FromString(body)
    except (DecodeError, ValueError) as error:
        raise ValueError(f"it is corrupt, or nested over {MAX_NESTING} deep ({error})") from None


def _logs(request: Any) -> Iterator[OtlpRecord]:
    for group in request.resource_logs:
        resource = Resource(_attributes(group.resource.attributes))
        for scope in group.scope_logs:
            for log in scope.log_records:
                yield OtlpRecord(
                    resource,
                    _attributes(log.attributes),
                    log.event_name,
                    log.time_unix_nano or log.observed_time_unix_nano,
                    _value(log.body),
                    log.trace_id.hex(),
                    log.span_id.hex(),
                    log.severity_number,
                )


def _spans(request: Any) -> Iterator[OtlpRecord]:
    for group in request.resource_spans:
        resource = Resource(_attributes(group.resource.attributes))
        for scope in group.scope_spans:
            for span in scope.spans:
                yield OtlpRecord(
                    resource,
                    _attributes(span.attributes),
                    span.name,
                    span.end_time_unix_nano,
                    trace_id=span.trace_id.hex(),
                    span_id=span.span_id.hex(),
                    start=span.start_time_unix_nano,
                    parent_span_id=span.parent_span_id.hex(),
                    error=span.status.message if span.status.code == STATUS_ERROR else None,
                )


def _points(request: Any) -> Iterator[OtlpRecord]:
    for group in request.resource_metrics:
        resource = Resource(_attributes(group.resource.attributes))
        for metric in (metric for scope in group.scope_metrics for metric in scope.metrics):
            if not (kind := metric.WhichOneof("data")):
                continue
            name, data = metric.name, getattr(metric, kind)
            is_number = kind in ("sum", "gauge")
            for point in data.data_points:
                yield OtlpRecord(
                    resource,
                    _attributes(point.attributes),
                    name,
                    point.time_unix_nano,
                    float(point.as_int or point.as_double) if is_number else point.sum,
                    start=point.start_time_unix_nano,
                    cumulative=getattr(data, "aggregation_temporality", 0) == CUMULATIVE,
                )


def _attributes(pairs: Iterable[Any]) -> Json:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(each) for each in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if kind == "bytes_value":
        return b64encode(value.bytes_value).decode()
    return kind and getattr(value, kind)
