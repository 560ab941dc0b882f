import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.rules.trial import linted
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import UPLOAD, alerted, install
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

USAGE = 'e.event.action == "token.usage"'
OUTPUT = "e.gen_ai.usage.output_tokens"
RULE = """\
id: sample
version: 1
title: A sample
severity: high
status: experimental
posture: detect
threshold:
  scope: session
  window: 1h
  match: e.event.action == "token.usage"
  sum: e.gen_ai.usage.output_tokens
  at_least: 50
emit:
  reason: It spends
tests:
  - name: two calls
    verdict: match
    events:
      - &call {event: {action: token.usage}, gen_ai: {usage: {output_tokens: 25}}}
      - *call
  - name: one call
    verdict: no_match
    events: [*call]
"""


def totals(rule_id="r"):
    return rows(
        f"""SELECT session_id, total, event_count FROM alerts
        WHERE rule_id = '{rule_id}' AND status <> 'resolved' ORDER BY timestamp"""
    )


def uploads(session, count):
    for number in range(count):
        session.command(f"upload {number}")
    return session


def sent(home):
    path = home.path / "sent.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def send_to_a_file(home):
    home.configure('[[alerts.sinks]]\ntype = "file"\npath = "~/sent.jsonl"\nmin_severity = "high"')


def minutes_ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def test_a_group_fires_when_it_reaches_the_threshold_and_is_then_quiet_for_one_window(home):
    install(home, "r", UPLOAD, at_least=3)
    session = uploads(ClaudeSession(home, "s"), 2).save()
    sync()
    assert totals() == []
    uploads(session, 1).wait(minutes=50)
    uploads(session, 14).save()
    sync()
    assert totals() == [("s", 3, 3)]
    uploads(session.wait(minutes=11), 1).save()
    sync()
    assert totals() == [("s", 3, 3), ("s", 15, 15)]
    assert column("SELECT len(event_ids) FROM alerts ORDER BY timestamp") == [3, 10]


def test_the_window_slides_by_the_times_of_the_events(home):
    install(home, "r", UPLOAD, at_least=2, window="60s")
    ClaudeSession(home, "at-the-edge").command("upload").wait(seconds=58).command("upload").save()
    ClaudeSession(home, "too-late").command("upload").wait(seconds=59).command("upload").save()
    sync()
    assert alerted("r") == ["at-the-edge"]


def test_each_scope_adds_up_its_own_group(home):
    for scope in ("session", "lineage", "project", "host"):
        install(home, scope, USAGE, scope=scope, sum=OUTPUT, at_least=100, window="1d")
    first = ClaudeSession(home, "first", cwd="/work/a").prompt("Go.").reply(output=40).save()
    first.subagent("helper", "Look.").reply(output=40).save()
    start = "2026-12-01T10:00:00Z"
    ClaudeSession(home, "other", cwd="/work/b", start=start).reply(output=30).save()
    start = "2026-12-01T11:00:00Z"
    ClaudeSession(home, "beside", cwd="/work/a", start=start).reply(output=25).save()
    second = CodexSession(home, "second", cwd="/work/c", start="2026-12-01T12:00:00Z")
    second.prompt(marker("claude", "first")).reply(output=21).save()
    sync()
    assert totals("session") == []
    assert totals("lineage") == [("second", 101, 3)]
    assert totals("project") == [("beside", 105, 3)]
    assert totals("host") == [("other", 110, 3)]


def test_a_budget_adds_up_the_costs_that_the_sessions_have(home):
    install(home, "r", USAGE, scope="lineage", sum="e.gen_ai.usage.cost_usd", at_least=2)
    ClaudeSession(home, "first").prompt("Go.").reply(input=0, output=100_000).save()
    second = ClaudeSession(home, "second", start="2026-12-01T09:30:00Z")
    second.prompt(marker("claude", "first")).reply(input=0, output=100_000).save()
    sync()
    assert totals() == [("second", *column("SELECT sum(cost_usd) FROM sessions"), 2)]


def test_history_that_arrives_late_moves_an_alert_and_sends_no_second_one(home):
    send_to_a_file(home)
    install(home, "r", UPLOAD, scope="host", at_least=3)
    uploads(ClaudeSession(home, "later", start=minutes_ago(10)), 3).save()
    sync()
    (first_id,) = column("SELECT alert_id::VARCHAR FROM alerts")
    home.run("alerts", "ack", first_id)
    uploads(CodexSession(home, "earlier", start=minutes_ago(20)), 3).save()
    home.run("sync")
    assert rows("SELECT session_id, status FROM alerts") == [("earlier", "acknowledged")]
    assert [alert["alert_id"] for alert in sent(home)] == [first_id]
    assert home.json("alerts", "show", first_id)["session_id"] == "earlier"


def test_a_new_rule_fires_at_the_next_event_of_a_group_that_is_already_over(home):
    send_to_a_file(home)
    session = uploads(ClaudeSession(home, "s", start=minutes_ago(600)), 5).wait(hours=9)
    uploads(session, 5).save()
    sync()
    install(home, "r", UPLOAD, at_least=3)
    uploads(session, 1).save()
    home.run("sync")
    assert totals() == [("s", 6, 6)]
    assert [(alert["total"], len(alert["events"])) for alert in sent(home)] == [(6, 6)]


def test_a_chain_that_is_split_resolves_its_alert_and_one_that_is_joined_raises_it_again(home):
    install(home, "r", UPLOAD, scope="lineage", at_least=2)
    uploads(ClaudeSession(home, "first-session").prompt("Go."), 1).save()
    second = CodexSession(home, "second-session", start="2026-12-01T09:10:00Z")
    uploads(second.prompt(marker("claude", "first-session")), 1).save()
    statuses = "SELECT status FROM alerts WHERE rule_id = 'r'"
    sync()
    assert column(statuses) == ["open"]
    for command, status in (("unlink", "resolved"), ("link", "open")):
        home.run("handoff", command, "first-session", "second-session")
        sync()
        assert column(statuses) == [status]


def test_sessions_that_turn_out_to_share_a_project_are_added_up(home):
    install(home, "r", UPLOAD, scope="project", at_least=2)
    shop = home.path / "shop"
    uploads(ClaudeSession(home, "in-a-subfolder", cwd=shop / "gone"), 1).save()
    uploads(ClaudeSession(home, "in-another", cwd=shop / "gone-too"), 1).save()
    sync()
    assert totals() == []
    subprocess.run(["git", "init", "-q", shop], check=True)
    ClaudeSession(home, "at-the-top", cwd=shop).prompt("Go.").save()
    sync()
    assert len(set(column("SELECT project FROM sessions"))) == 1
    assert [total for _, total, _ in totals()] == [2]


def test_a_long_chain_raises_one_alert(home):
    for hop in range(14):
        session = CodexSession(home, f"hop-{hop}", start=f"2026-12-{hop + 1:02}T09:00:00Z")
        session.prompt(marker("codex", f"hop-{hop - 1}") if hop else "Go.").save()
        if hop > 8:
            sync()
    assert alerted("beacon-handoff-long-chain") == ["hop-10"]


def test_a_threshold_runs_its_own_tests(home):
    assert linted(home, RULE).outcome == "ok"
    assert "did not match" in linted(home, RULE.replace("at_least: 50", "at_least: 50.5")).detail


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("scope: session", "scope: chain", 8, "lineage"),
        ("window: 1h", "window: soon", 9, '"soon" is not a duration'),
        ("window: 1h", "window: 0s", 9, "longer than 0"),
        ('== "token.usage"', "== 5", 10, "string"),
        ("usage.output_tokens\n", "usage.output_token\n", 11, "output_tokens"),
        ("e.gen_ai.usage.output_tokens", "e.prompt.text", 11, "needs a number"),
        ("at_least: 50", "at_least: $50", 12, "number"),
        ("at_least: 50", "at_least: 0", 12, "0"),
        ("at_least: 50", "at_last: 50", 12, "at_least"),
        ("emit:", "match: 'true'\nemit:", 13, "exactly one"),
    ],
)
def test_a_mistake_in_a_threshold_is_named_with_its_line(home, old, new, line, cause):
    detail = linted(home, RULE.replace(old, new)).detail
    assert detail.startswith(f"sample.rule.yaml:{line}: ")
    assert cause in detail


@pytest.mark.parametrize(("scope", "own"), [("lineage", 1), ("lineage", 12), ("host", 1)])
def test_forgetting_a_session_that_was_counted_does_not_resolve_the_alert(home, scope, own):
    install(home, "r", UPLOAD, scope=scope, at_least=own + 1)
    uploads(ClaudeSession(home, "first-session").prompt("Go."), 1).save()
    second = CodexSession(home, "second-session", start="2026-12-01T09:10:00Z")
    uploads(second.prompt(marker("claude", "first-session")), own).save()
    sync()
    home.run("forget", "first-session", "--yes")
    third = CodexSession(home, "third-session", start="2026-12-01T09:10:00Z")
    third.prompt(marker("codex", "second-session")).save()
    sync()
    assert totals() == [("second-session", own + 1, own + 1)]


def test_a_test_that_fails_on_a_misspelt_action_names_the_nearest(home):
    path = home.write("sample.rule.yaml", RULE.replace('== "token.usage"', '== "token.usge"'))
    assert 'The nearest is "token.usage"' in home.run("rules", "lint", path, code=1).stdout
