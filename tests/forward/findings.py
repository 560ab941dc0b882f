import time
from datetime import UTC, datetime, timedelta

from beacon.core.model.finding import Finding
from beacon.forward.sinks import delivery
from beacon.service.alert_delivery import prepare_queues, send_alerts
from beacon.service.alert_queues import count_waiting


def finding(number=1, command="rm -rf /", **changes):
    fields = {
        "alert_id": f"a{number}",
        "timestamp": datetime(2026, 12, 1, tzinfo=UTC) + timedelta(seconds=number),
        "rule_id": "wipe",
        "title": "A wipe",
        "severity": "high",
        "posture": "detect",
        "harness": "codex_cli",
        "session_id": "x1",
        "reason": "Everything is deleted",
        "events": [{"command": {"command": command}}],
    }
    return Finding(**fields | changes)


def ids(alerts):
    return [alert["alert_id"] for alert in alerts]


def deliver(sinks):
    """The end of a round."""
    return prepare_queues(sinks) + send_alerts(sinks, time.time())


def waiting(sinks):
    return count_waiting(sinks, None)


def deliver_afresh(sinks):
    """As a new process would, which remembers no failure."""
    delivery._backoffs.clear()
    return deliver(sinks)
