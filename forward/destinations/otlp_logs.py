"""Turns events, sessions and alerts into OTLP log records."""

import os
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import msgspec
from opentelemetry.logs import LogRecord, SeverityNumber
from opentelemetry.sdk.logs import ReadableLogRecord
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from ...core.model.decoding import Json
from ...core.model.event import Event
from ...core.model.otlp_names import KIND, SENDER, SESSION_FIELDS, attribute_name, this_sender
from ...core.model.times import EPOCH, as_utc
from ...store.change_feed import Changes

SCOPE = InstrumentationScope("beacon")
_SEVERITIES = {
    "low": SeverityNumber.INFO2,
    "medium": SeverityNumber.WARN,
    "high": SeverityNumber.ERROR,
    "critical": SeverityNumber.FATAL,
}


def log_records(changes: Changes) -> list[ReadableLogRecord]:
    sender = this_sender()

    def record(kind: str, name: str, time: datetime, attributes: Json) -> ReadableLogRecord:
        level = "" if kind == "alert_status" else attributes.get("beacon.severity", "")
        severity = _SEVERITIES.get(level, SeverityNumber.INFO)
        log = LogRecord(
            timestamp=nanoseconds(time),
            severity_number=severity,
            severity_text=severity.name,
            event_name=name,
            body=name,
            attributes={KIND: kind} | attributes,
        )
        return ReadableLogRecord(log, resource_of(sender, attributes.get("beacon.host")), SCOPE)

    records: list[ReadableLogRecord] = []
    for each in changes.events:
        revision_fields = as_attributes({"revision": each.revision, "is_fact": each.is_fact})
        event = each.event
        records.append(
            record(
                "event", event.action, event.timestamp, event_attributes(event) | revision_fields
            )
        )
    for row in changes.sessions:
        known = as_attributes({field: row[field] for field in SESSION_FIELDS})
        records.append(record("session", "beacon.session", row["updated_at"], known))
    for row in changes.alerts:
        # A change of status has its own kind, so that a receiver does not page anyone again.
        changed_at = row["status_changed_at"]
        kind = "alert_status" if changed_at or row["status"] != "open" else "alert"
        time = changed_at or row["timestamp"]
        without_text = {"reason_without_text": changes.reasons_without_text.get(row["alert_id"])}
        records.append(record(kind, f"beacon.{kind}", time, as_attributes(row | without_text)))
    return records


def event_attributes(event: Event) -> Json:
    """Return all of the event's fields as OTLP attributes."""
    fields: Json = msgspec.to_builtins(event)
    if event.attributes:
        fields["attributes"] = msgspec.json.encode(event.attributes).decode()
    attributes = as_attributes(fields)
    if event.input_tokens is not None:
        # The convention counts cached input as input, and Beacon's column does not.
        cached = (event.cache_read_tokens or 0) + (event.cache_write_tokens or 0)
        attributes["gen_ai.usage.input_tokens"] = min(event.input_tokens + cached, 2**63 - 1)
    return attributes


def as_attributes(fields: dict[str, Any]) -> Json:
    """Give each field its attribute's name, and leave out those that are None."""
    plain: Json = msgspec.to_builtins(fields)
    return {attribute_name(field): value for field, value in plain.items() if value is not None}


@lru_cache(1024)
def resource_of(sender: str, host: str | None) -> Resource:
    host = host or os.uname().nodename
    return Resource({"service.name": "beacon", "host.name": host, SENDER: sender})


def nanoseconds(time: datetime) -> int:
    """Return the time since 1970, clamped to OTLP's range. `beacon.timestamp` is exact."""
    return min(max((as_utc(time) - EPOCH) // timedelta(microseconds=1) * 1000, 0), 2**63 - 1)
