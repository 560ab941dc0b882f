"""Defines a finding, which is one match of a threat rule, and its severities."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args

import msgspec

from .times import to_store_time

Severity = Literal["info", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Status = Literal["open", "acknowledged", "dismissed", "resolved"]
STATUSES: tuple[Status, ...] = get_args(Status)


def at_least(severity: Severity, floor: Severity) -> bool:
    """Return whether `severity` is as severe as `floor`, or more so."""
    return SEVERITIES.index(severity) >= SEVERITIES.index(floor)


class Finding(msgspec.Struct, kw_only=True):
    """One match of a rule, in the form that `beacon scan` prints and that sinks receive."""

    alert_id: str
    timestamp: datetime
    """The time of the finding's last event."""
    rule_id: str
    title: str
    severity: Severity
    posture: str
    harness: str
    session_id: str
    reason: str
    events: list[dict[str, Any]]
    """The matching events, redacted, in agent-beacon's schema and in the order of the steps."""
    total: float | None = None
    """For a threshold, the sum or count that reached it. `events` is then only a sample."""
    event_count: int | None = None
    """For a threshold, how many events make up the total."""
    user: str | None = None
    host: str | None = None
    project: str | None = None
    handoff: dict[str, Any] | None = None
    """The fields of the handoff that matched, or else of the one that led to the session."""
    outcome: str | None = None
    """How the last event's command or tool call ended, in the words of `outcome.py`."""
    status: Status | None = None
    """Only a stored alert has a status. A finding of `beacon scan` has none."""
    note: str | None = None
    """The reason that was given for the status."""


_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_Name = Annotated[str, msgspec.Meta(max_length=4096)]


class ForeignAlert(msgspec.Struct, kw_only=True):
    """An alert as another machine reports it. An older Beacon gives only the required fields."""

    alert_id: str
    timestamp: datetime
    rule_id: _Name
    title: str
    severity: Severity
    harness: _Name
    session_id: _Name
    reason: str
    event_ids: Annotated[list[str], msgspec.Meta(min_length=1)]
    revision: _Count = 0
    status: Status = "open"
    note: str | None = None
    status_changed_at: datetime | None = None
    total: float | None = None
    event_count: _Count | None = None
    reason_without_text: str | None = None

    @classmethod
    def of(cls, row: dict[str, Any]) -> "ForeignAlert":
        """Convert a row of `alerts`. Raise `ValueError` if the store would refuse it."""
        from uuid import UUID

        try:
            given = msgspec.to_builtins({k: v for k, v in row.items() if v is not None})
            alert = msgspec.convert(given, cls)
            alert.timestamp = to_store_time(alert.timestamp)
            if alert.status_changed_at:
                alert.status_changed_at = to_store_time(alert.status_changed_at)
        except (msgspec.ValidationError, TypeError, OverflowError) as error:
            raise ValueError(str(error)) from None
        alert.alert_id = str(UUID(alert.alert_id))
        alert.event_ids = [str(UUID(event_id)) for event_id in alert.event_ids]
        return alert
