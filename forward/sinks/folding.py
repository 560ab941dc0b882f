"""Makes one message of several alerts, for a sink with `group` or `digest`.

Such a message has every key of an alert, so that a receiver of single alerts can also take it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from ...core.config.destinations import Sink
from ...core.model.finding import SEVERITIES, Finding, Severity
from ...core.model.ids import derive_id

_MAX_IDS = 100


class Group(Finding, kw_only=True):
    """The latest of several alerts, with how many they are."""

    count: int
    first_timestamp: datetime
    alert_ids: list[str]
    """The ids of the latest hundred, the oldest first."""


class RuleCount(msgspec.Struct):
    """One rule's line in a digest."""

    rule_id: str
    title: str
    severity: Severity
    count: int
    sessions: int


class Digest(Group, kw_only=True):
    """A summary of the alerts of one period."""

    rules: list[RuleCount]
    """The most severe rule comes first, and then the one that fired most."""


def fold(sink: Sink, alerts: Iterable[Finding]) -> Finding | None:
    """Return the sink's message for these alerts, the oldest first, or None if there are none."""
    outlines: list[Finding] = []
    latest = None
    for latest in alerts:
        # Thousands of alerts would not fit in memory with their events.
        outlines.append(msgspec.structs.replace(latest, events=[]))
    if latest and sink.digest:
        return _digest(outlines)
    if latest and sink.group:
        return _group(latest, outlines)
    return latest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _group(latest: Finding, alerts: Sequence[Finding]) -> Group:
    return Group(
        **msgspec.structs.asdict(latest),
        count=len(alerts),
        first_timestamp=alerts[0].timestamp,
        alert_ids=[alert.alert_id for alert in alerts[-_MAX_IDS:]],
    )


def _digest(alerts: Sequence[Finding]) -> Digest:
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for alert in alerts:
        by_rule[alert.rule_id].append(alert)
    rules = sorted(
        map(_rule_count, by_rule.values()),
        key=lambda rule: (-SEVERITIES.index(rule.severity), -rule.count, rule.rule_id),
    )
    ids = [alert.alert_id for alert in alerts]
    return Digest(
        alert_id=derive_id("digest", *ids),
        timestamp=alerts[-1].timestamp,
        rule_id="beacon-digest",
        title=f"{counted(len(alerts), 'alert')} from {counted(len(rules), 'rule')}",
        severity=rules[0].severity,
        posture="detect",
        harness="beacon",
        session_id="digest",
        reason=", ".join(f"{rule.rule_id}: {rule.count:,}" for rule in rules),
        events=[],
        count=len(alerts),
        first_timestamp=alerts[0].timestamp,
        alert_ids=ids[-_MAX_IDS:],
        rules=rules,
    )


def _rule_count(alerts: Sequence[Finding]) -> RuleCount:
    worst = max(reversed(alerts), key=lambda alert: SEVERITIES.index(alert.severity))
    sessions = {(alert.harness, alert.session_id) for alert in alerts}
    return RuleCount(worst.rule_id, worst.title, worst.severity, len(alerts), len(sessions))
