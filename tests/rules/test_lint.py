import json

import pytest

from tests.rules.trial import RULE, linted

HEAD = RULE.partition("match:")[0] + "emit: {reason: It happened}\n"
PAIR = """\
correlation:
  scope: {scope}
  window: 1m
  steps:
    - {{id: read, match: e.event.action == "file.read"}}
    - {{id: send, match: e.event.action == "command.executed"}}
"""


def rule(body, *events, verdict="match"):
    return (
        f"{HEAD}{body}\ntests: {json.dumps([{'name': 'it', 'verdict': verdict, 'events': events}])}"
    )


def event(action, session, **more):
    return {"event": {"action": action}, "session": {"id": session}, **more}


def test_lint_prints_a_line_for_each_rule_and_succeeds_only_if_all_are_ok(home):
    home.write("pack/a.rule.yaml", RULE)
    assert home.run("rules", "lint", "pack").stdout.split()[:2] == ["ok", "sample"]
    home.write("pack/b.rule.yaml", "spec: threat-rules/v1.3\n")
    home.run("rules", "lint", "pack", code=1)
    home.write("pack/c.rule.yaml", RULE)
    lines = home.run("rules", "lint", "pack", code=1).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "SKIP", "FAIL"]
    assert "pack/a.rule.yaml" in lines[2]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("verdict: match", "verdict: no_match", ':11: the test "removes" expects no_match'),
        ("{command: rm}", "{command: ls}", ':11: the test "removes" expects match'),
        ("experimental", "stable", ":10: a stable rule needs a match test and a no_match test"),
    ],
)
def test_a_rule_fails_with_its_tests(home, old, new, cause):
    verdict = linted(home, RULE.replace(old, new))
    assert verdict.outcome == "FAIL"
    assert cause in verdict.detail


def test_fixtures_may_use_anchors_merges_any_raw_json_and_bare_or_missing_times(home):
    tests = """\
tests:
  - name: on_the_edge
    verdict: match
    events:
      - &read
        timestamp: 2026-12-01T09:30:00Z
        event: {action: file.read}
        session: {id: 1}
        raw: {1: [~, 99999999999999999999999], true: !!binary aGk=}
        gen_ai: {usage: {cost_usd: 1e-3}, response: {finish_reasons: [stop]}}
      - &send
        <<: *read
        timestamp: 2026-12-01T10:31:00.000000000+01:00
        event: {action: command.executed}
  - name: too_late
    verdict: no_match
    events: [*read, {<<: *send, timestamp: "2026-12-01T09:31:01Z"}]
  - name: undated
    verdict: match
    events: [*read, {<<: *send, timestamp: ~}]
  - name: alone_though_the_other_tests_share_its_session
    verdict: no_match
    events: [*send]
"""
    verdict = linted(home, HEAD + PAIR.format(scope="session") + tests)
    assert (verdict.outcome, verdict.detail, verdict.warnings) == ("ok", "4 tests", [])


def test_a_session_in_a_test_is_its_id_whether_or_not_each_event_names_the_runtime(home):
    read = event("file.read", "a", harness={"name": "claude_code"})
    text = rule(PAIR.format(scope="session"), read, event("command.executed", "a"))
    assert linted(home, text).outcome == "ok"


@pytest.mark.parametrize(
    ("scope", "reader", "verdict"),
    [
        ("lineage", "a", "match"),
        ("lineage", "sibling", "no_match"),
        ("session", "a", "no_match"),
    ],
)
def test_a_test_makes_its_lineage_with_handoff_events(home, scope, reader, verdict):
    parents = {"b": "a", "c": "b", "sibling": "b"}
    links = [
        event("session.handoff", child, handoff={"source_session_id": parent})
        for child, parent in parents.items()
    ]
    events = event("file.read", reader), *links, event("command.executed", "c")
    assert linted(home, rule(PAIR.format(scope=scope), *events, verdict=verdict)).outcome == "ok"


def warnings(home, condition, fixture):
    verdict = linted(home, rule(f"match: {json.dumps(condition)}", fixture))
    assert verdict.outcome == "ok"
    return verdict.warnings


@pytest.mark.parametrize("field", ["command.command", "command.output", "tool.command"])
def test_lint_warns_of_a_verdict_that_redaction_would_change(home, field):
    fixture = {field: "login password=hunter2hunter2"}
    (warning,) = warnings(home, f"e.{field}.contains('hunter2')", fixture)
    assert '"it" has the other verdict once its events are redacted' in warning
    assert warnings(home, f"e.{field}.contains('password=')", fixture) == []


@pytest.mark.parametrize(
    "condition",
    [
        "e.harness.name != 'codex'",
        "'codex' != e.handoff.source_harness",
        "!(e.harness.name in ['claude_code', 'codex', 'in-house', ''])",
    ],
)
def test_lint_warns_of_a_runtimes_alias(home, condition):
    (warning,) = warnings(home, condition, {"harness": {"name": "opencode"}})
    assert '"codex" is stored as "codex_cli"' in warning
    assert warnings(home, condition.replace("codex", "codex_cli"), {"harness.name": "cline"}) == []


def test_lint_warns_of_a_field_in_a_fixture_that_no_rule_can_see(home):
    (warning,) = warnings(home, "true", {"file": {"pth": "a"}})
    assert 'gives "file.pth", which is ignored. Did you mean "file.path"?' in warning
