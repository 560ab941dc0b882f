"""Decode OTLP in JSON, where ids are hex, numbers may be strings, and unknown fields are ignored.

Each record is decoded by itself, so that a bad one does not cost its batch.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from ...core.model.decoding import SHAPE_ERRORS, Json, decode
from ...runtimes.base.otlp_record import (
    CUMULATIVE,
    MAX_NESTING,
    MAX_RECORDS,
    STATUS_ERROR,
    OtlpRecord,
    TooManyParts,
)
from ...runtimes.base.otlp_resource import Resource

_SEVERITIES = {"TRACE": 1, "DEBUG": 5, "INFO": 9, "WARN": 13, "ERROR": 17, "FATAL": 21}
_MAX_NESTED_VALUES = MAX_NESTING // 2
_MAX_COMMAS = 3_000_000
_MAX_BRACKETS = 1_500_000


class _Message(msgspec.Struct, rename="camel", gc=False):
    pass


class _Value(_Message):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None


class _Pair(_Message):
    key: str = ""
    value: _Value | None = None


class _Array(_Message):
    values: list[_Value] | None = None


class _Pairs(_Message):
    values: list[_Pair] | None = None


class _Attributed(_Message):
    attributes: list[_Pair] | None = None


class _Log(_Attributed):
    event_name: str | None = None
    time_unix_nano: int | None = None
    observed_time_unix_nano: int | None = None
    body: _Value | None = None
    trace_id: str | None = None
    span_id: str | None = None
    severity_number: int | str | None = None


class _Status(_Message):
    code: int | str | None = None
    message: str | None = None


class _Span(_Attributed):
    name: str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    status: _Status | None = None


class _Point(_Attributed):
    start_time_unix_nano: int | None = None
    time_unix_nano: int | None = None
    as_int: int | None = None
    as_double: float | None = None
    sum: float | None = None


class _Data(_Message):
    data_points: list[msgspec.Raw] | None = None
    aggregation_temporality: int | str | None = None


class _Metric(_Message):
    name: str = ""
    sum: _Data | None = None
    gauge: _Data | None = None
    histogram: _Data | None = None
    exponential_histogram: _Data | None = None
    summary: _Data | None = None


class _Scope(_Message):
    log_records: list[msgspec.Raw] | None = None
    spans: list[msgspec.Raw] | None = None
    metrics: list[msgspec.Raw] | None = None


class _Group(_Message):
    resource: _Attributed | None = None
    scope_logs: list[_Scope] | None = None
    scope_spans: list[_Scope] | None = None
    scope_metrics: list[_Scope] | None = None


class _Request(_Message):
    resource_logs: list[_Group] | None = None
    resource_spans: list[_Group] | None = None
    resource_metrics: list[_Group] | None = None


_REQUEST = msgspec.json.Decoder(_Request, strict=False)
_LOG = msgspec.json.Decoder(_Log, strict=False)
_SPAN = msgspec.json.Decoder(_Span, strict=False)
_METRIC = msgspec.json.Decoder(_Metric, strict=False)
_POINT = msgspec.json.Decoder(_Point, strict=False)
_FIELDS = {
    "logs": ("resource_logs", "scope_logs", "log_records"),
    "traces": ("resource_spans", "scope_spans", "spans"),
    "metrics": ("resource_metrics", "scope_metrics", "metrics"),
}


def count_rejected(signal: str, body: bytes) -> int:
    """Return how many records cannot be read. Raise `TooManyParts` if there are too many."""
    rejected = 0
    for number, record in enumerate(records_in(signal, body), 1):
        if number > MAX_RECORDS:
            raise TooManyParts(f"{MAX_RECORDS:,} records")
        rejected += record is None
    return rejected


def records_in(signal: str, body: bytes) -> Iterator[OtlpRecord | None]:
    _require_few_parts(body)
    groups, scopes, members = _FIELDS[signal]
    read = {"logs": _log, "traces": _span, "metrics": _points}[signal]
    try:
        for group in getattr(decode(body or b"{}", _REQUEST), groups) or ():
            resource = Resource(_attributes(group.resource and group.resource.attributes))
            for scope in getattr(group, scopes) or ():
                for raw in getattr(scope, members) or ():
                    try:
                        yield from read(resource, raw)
                    except RecursionError:
                        raise
                    except SHAPE_ERRORS:
                        yield None
    except RecursionError:
        raise ValueError(f"it is nested over {MAX_NESTING} deep") from None


def _require_few_parts(body: bytes) -> None:
    """Count the values roughly, since each takes memory once it is decoded."""
    if len(body) <= _MAX_BRACKETS:
        return
    if body.count(b",") > _MAX_COMMAS:
        raise TooManyParts(f"{_MAX_COMMAS:,} commas")
    if body.count(b"{") + body.count(b"[") > _MAX_BRACKETS:
        raise TooManyParts(f"{_MAX_BRACKETS:,} opening brackets")


def _log(resource: Resource, raw: msgspec.Raw) -> Iterator[OtlpRecord]:
    log = decode(raw, _LOG)
    severity = log.severity_number or 0
    if isinstance(severity, str):
        name = severity.removeprefix("SEVERITY_NUMBER_").rstrip("234")
        severity = int(severity) if severity.isdigit() else _SEVERITIES.get(name, 0)
    yield OtlpRecord(
        resource,
        _attributes(log.attributes),
        log.event_name or "",
        log.time_unix_nano or log.observed_time_unix_nano or 0,
        _value(log.body, 0),
        (log.trace_id or "").lower(),
        (log.span_id or "").lower(),
        severity,
    )


def _span(resource: Resource, raw: msgspec.Raw) -> Iterator[OtlpRecord]:
    span = decode(raw, _SPAN)
    status = span.status or _Status()
    failed = status.code in (STATUS_ERROR, str(STATUS_ERROR), "STATUS_CODE_ERROR")
    yield OtlpRecord(
        resource,
        _attributes(span.attributes),
        span.name or "",
        span.end_time_unix_nano or 0,
        trace_id=(span.trace_id or "").lower(),
        span_id=(span.span_id or "").lower(),
        start=span.start_time_unix_nano or 0,
        parent_span_id=(span.parent_span_id or "").lower(),
        error=(status.message or "") if failed else None,
    )


def _points(resource: Resource, raw: msgspec.Raw) -> Iterator[OtlpRecord | None]:
    metric = decode(raw, _METRIC)
    kinds = (metric.sum, metric.gauge, metric.histogram, metric.exponential_histogram)
    data = next(filter(None, kinds), metric.summary or _Data())
    cumulative = (CUMULATIVE, str(CUMULATIVE), "AGGREGATION_TEMPORALITY_CUMULATIVE")
    for raw_point in data.data_points or ():
        try:
            point = decode(raw_point, _POINT)
        except ValueError:
            yield None
            continue
        yield OtlpRecord(
            resource,
            _attributes(point.attributes),
            metric.name,
            point.time_unix_nano or 0,
            float(point.as_int or point.as_double or point.sum or 0),
            start=point.start_time_unix_nano or 0,
            cumulative=data.aggregation_temporality in cumulative,
        )


def _attributes(pairs: list[_Pair] | None, depth: int = 0) -> Json:
    return {
        pair.key: (pair.value and pair.value.string_value) or _value(pair.value, depth)
        for pair in pairs or ()
    }


def _value(value: _Value | None, depth: int) -> Any:
    if value is None:
        return None
    if depth > _MAX_NESTED_VALUES:
        raise RecursionError
    if value.array_value:
        return [_value(each, depth + 1) for each in value.array_value.values or ()]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values, depth + 1)
    for scalar in (value.string_value, value.int_value, value.bool_value, value.double_value):
        if scalar is not None:
            return scalar
    return value.bytes_value
