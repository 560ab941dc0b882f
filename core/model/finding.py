"""Defines a finding, which is one match of a threat rule, and its severities."""

from datetime import datetime
from typing import Any, Literal, get_args

import msgspec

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
