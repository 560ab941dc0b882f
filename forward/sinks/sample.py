"""Builds the made-up alert that `beacon alerts test` sends."""

from ...core.model.finding import Finding
from ...core.model.ids import derive_id
from ...core.model.times import iso, now


def sample_alert() -> Finding:
    moment = now()
    event = {
        "timestamp": iso(moment),
        "event": {"action": "command.executed", "category": "command"},
        "harness": {"name": "beacon"},
        "session": {"id": "sample"},
        "command": {"command": "beacon alerts test"},
    }
    return Finding(
        # The id is new each time, or a receiver that drops repeats would show only the first
        # sample.
        alert_id=derive_id("sample", moment.isoformat()),
        timestamp=moment,
        rule_id="beacon-test",
        title="Sample alert",
        severity="info",
        posture="detect",
        harness="beacon",
        session_id="sample",
        reason="Someone is testing this sink. Nothing was found.",
        events=[event],
    )
