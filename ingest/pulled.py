"""Check and clean the rows that come from another machine's files, which are not trusted."""

import math
from datetime import datetime
from typing import Any
from uuid import UUID

import msgspec

from ..core.model.event import HANDOFF, TOKEN_COLUMNS, Event, Session
from ..core.model.finding import ForeignAlert
from ..core.model.links import EVIDENCE, KINDS
from ..core.model.otlp_names import SESSION_FIELDS
from ..store.database import Row
from ..store.pulled_batch import PulledBatch, Version
from .pipeline import Pipeline

_COUNTS = (*TOKEN_COLUMNS, "cache_write_1h_tokens", "reasoning_tokens", "web_searches")
_MAX_COUNT = 2**40
"""The store adds up millions of counts in 64 bits."""
_NUMBERS = ("position", "rewound_to", "exit_code", "duration_ms", "record_hash")
_MAX_CHANNEL_RANK = 1000
_YEARS = range(1000, 9000)
_MAX_ID_LENGTH = 16_384
_IDS = (
    *("harness", "session_id", "parent_session_id", "source_harness", "host", "call_id", "turn_id"),
    *("action", "category", "collection_method", "fidelity", "severity", "withdrawn", "brief_id"),
    *("prompt_kind", "file_operation", "service_tier", "inference_geo", "evidence", "kind"),
)
"""The columns that the pipeline does not cut."""
_SET_BY_THE_STORE = ("handoff_depth", "chain_cost_usd", "source_directory")


def add_row(batch: PulledBatch, pipeline: Pipeline, table: str, row: Row) -> bool:
    """Add a row, given without its NULLs, to the batch. Return False if it is malformed."""
    try:
        version = Version(_time(row["written_at"]), _number(row["revision"]))
        if any(len(row.get(name, "")) > _MAX_ID_LENGTH for name in _IDS):
            return False
        if table == "events":
            _add_event(batch, pipeline, _event(row, batch.origin), version)
        elif table == "alerts":
            alert = msgspec.to_builtins(ForeignAlert.of(_with_plain_reason(row)))
            _time(row["timestamp"])
            batch.alerts.append(pipeline.clean_alert(alert))
        # A session is withdrawn together with its events, and has no facts from then on.
        elif not row.get("is_withdrawn"):
            _add_session(batch, pipeline, row, version)
    except (KeyError, TypeError, ValueError, RecursionError):
        return False
    return True


def _add_event(batch: PulledBatch, pipeline: Pipeline, event: Event, version: Version) -> None:
    user = event.user
    # The links that a prompt states are left out: the sender has sent those that still hold.
    items = pipeline.process(event)
    event.user = user and event.user
    batch.add_event(event, version)
    if isinstance(offer := items[-1], Session) and offer.title:
        batch.add_prompt_title(offer)


def _add_session(batch: PulledBatch, pipeline: Pipeline, row: Row, version: Version) -> None:
    session = msgspec.convert({name: row[name] for name in SESSION_FIELDS if name in row}, Session)
    if session.relation == "trace":
        raise ValueError("no stored session has this relation")
    pipeline.process(session)
    batch.add_session(session, version)


def _event(row: Row, origin: str) -> Event:
    """Return the row's event. Raise if the store would refuse it, which would lose the batch."""
    for name in _SET_BY_THE_STORE:
        row.pop(name, None)
    for name in ("event_id", "fact_id"):
        row[name] = str(UUID(str(row[name])))
    if "attributes" in row:
        row["attributes"] = msgspec.json.decode(row["attributes"])
    for name in _NUMBERS:
        _number(row.get(name, 0))
    event = msgspec.convert(row, Event)
    _time(event.timestamp)
    if not (
        0 <= event.road < _MAX_CHANNEL_RANK
        and event.position < 2**62
        and isinstance(event.tool_input, str | None)
        and all(abs(row.get(name, 0)) <= _MAX_COUNT for name in _COUNTS)
        and math.fabs(event.reported_cost_usd or 0) <= _MAX_COUNT
    ):
        raise ValueError("a value is out of range")
    if event.action == HANDOFF and not _is_a_link(event):
        raise ValueError("a link has no source, or is of an unknown kind")
    # Without a host, the store would take the event for this machine's.
    event.host = event.host or origin
    return event


def _is_a_link(event: Event) -> bool:
    has_source = bool(event.source_harness and event.source_session_id)
    return has_source and event.evidence in (None, *EVIDENCE) and event.kind in (None, *KINDS)


def _with_plain_reason(row: Row) -> Row:
    """Mark the reason of a release without statuses as free of text, since it quoted none."""
    return row if "status" in row else row | {"reason_without_text": row["reason"]}


def _time(value: Any) -> datetime:
    if not isinstance(value, datetime) or value.year not in _YEARS or value.tzinfo:
        raise ValueError("a time is out of range")
    return value


def _number(value: Any) -> int:
    if not isinstance(value, int) or not -(2**63) <= value < 2**63:
        raise ValueError("a number is out of range")
    return value
