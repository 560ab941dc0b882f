"""What a rule found."""

from datetime import datetime
from typing import Any, Literal, get_args

import msgspec

Severity = Literal["info", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) >= SEVERITIES.index(floor)


class Finding(msgspec.Struct, kw_only=True):
    alert_id: str
    timestamp: datetime
    """That of its last event."""
    rule_id: str
    title: str
    severity: Severity
    posture: str
    harness: str
    session_id: str
    reason: str
    events: list[dict[str, Any]]
    """In agent-beacon's schema, redacted, in the order of the rule's steps."""
