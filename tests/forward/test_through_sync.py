import json
import time
from datetime import UTC, datetime, timedelta

from tests.support.codex import CodexSession
from tests.support.rules import UPLOAD, install
from tests.support.transcript import marker

RULE = """
id: from-claude
version: 1
title: Work came from Claude Code
severity: high
status: experimental
posture: detect
match: e.handoff.source_harness == "claude_code"
emit:
  reason: A session continues one of Claude Code
tests:
  - name: from_claude
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_harness: claude_code, source_session_id: c1}
  - name: from_codex
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_harness: codex_cli, source_session_id: x1}
"""


def session(home, name, **age):
    return CodexSession(home, name, start=datetime.now(UTC) - timedelta(minutes=5, **age))


def test_a_handoff_reaches_a_webhook_once_over_three_syncs_though_it_was_down(home, hook):
    home.run("rules", "add", home.write("from-claude.rule.yaml", RULE))
    home.configure(hook.sink(min_severity="high"))
    session(home, "x1").prompt(marker("claude", "c1")).save()
    hook.down()
    assert "1 alert waits" in home.run("sync").stderr
    hook.up()
    assert home.run("sync").stderr == home.run("sync").stderr == ""
    [alert] = hook.alerts
    assert (alert["rule_id"], alert["session_id"]) == ("from-claude", "x1")
    assert [alert] == home.json("alerts", "--min-severity", "high")


def test_a_first_import_sends_no_old_finding_and_later_syncs_send_all(home, hook):
    install(home, "upload", UPLOAD)
    home.configure(hook.sink())
    session(home, "old", hours=25).prompt("Go").command("upload a").save()
    session(home, "recent", hours=23).prompt("Go").command("upload b").save()
    home.run("sync")
    assert [alert["session_id"] for alert in hook.alerts] == ["recent"]

    hook.status = 503
    session(home, "missed-first", days=9).prompt("Go").command("upload c").save()
    home.run("sync")
    session(home, "missed-next", days=8).prompt("Go").command("upload d").save()
    hook.status = 200
    home.run("sync")
    sent = [alert["session_id"] for alert in hook.alerts]
    assert sent == ["recent", "missed-first", "missed-next"]
    assert {alert["session_id"] for alert in home.json("alerts")} == {"old", *sent}
    assert len(home.json("scan")) == 4
    assert len(hook.alerts) == 3


def test_sinks_that_hang_hold_a_sync_up_for_seconds_and_lose_nothing(home, webhooks):
    install(home, "upload", UPLOAD)
    hooks = [webhooks(manner="hang"), webhooks(manner="drip")]
    sleeper = '[[alerts.sinks]]\ntype = "command"\nargv = ["sleep", "60"]\n'
    home.configure("".join(hook.sink() for hook in hooks) + sleeper)
    session(home, "x1").prompt("Go").command("upload a").save()
    start = time.monotonic()
    assert home.run("sync").stderr.count("did not answer in time. 1 alert waits") == 3
    assert time.monotonic() - start < 12
    for hook in hooks:
        hook.manner = "answer"
    home.configure("".join(hook.sink() for hook in hooks) + sleeper.replace("60", "0"))
    assert home.run("sync").stderr == ""
    assert [len(hook.alerts) for hook in hooks] == [1, 1]


def test_alerts_test_tries_every_sink_and_queues_nothing(home, webhooks):
    well, broken = webhooks(), webhooks(status=500)
    file = '[[alerts.sinks]]\ntype = "file"\npath = "~/alerts.jsonl"\n'
    home.configure(well.sink(min_severity="critical", format="slack") + broken.sink() + file)
    assert home.run("alerts", "test", code=1).stdout.splitlines() == [
        f"ok    sink 1 (webhook at 127.0.0.1:{well.port})",
        f"FAIL  sink 2 (webhook at 127.0.0.1:{broken.port}): it answered HTTP 500",
        "ok    sink 3 (file ~/alerts.jsonl)",
    ]
    assert "Sample alert" in well.alerts[0]["text"]
    assert json.loads((home.path / "alerts.jsonl").read_text())["rule_id"] == "beacon-test"
    assert not (home.beacon_folder / "outbox").exists()
