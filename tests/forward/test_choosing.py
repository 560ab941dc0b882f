"""What a sink chooses, how it folds alerts into messages, and where its headers come from."""

import json

import pytest

from beacon.deploy.variables import missing_from
from tests.forward.backlog import age_outbox, commands, install_levels, ran, sync
from tests.support.rules import install
from tests.support.traces import files_holding
from tests.support.transcript import marker


@pytest.fixture(autouse=True)
def levels(home):
    install_levels(home)


def sink_checks(home):
    checks = json.loads(home.start("doctor", "--json", stdout=-1).communicate()[0])["checks"]
    return [(check["status"], check["message"]) for check in checks if check["name"] == "sinks"]


def test_a_sink_chooses_by_rule_and_by_filter(home, webhooks):
    install(home, "handed", 'e.event.action == "session.handoff"')
    named, patterned, filtered = webhooks(), webhooks(), webhooks()
    home.configure(
        named.sink(rules=["run-low"])
        + patterned.sink(rules=["run-*"], filter='!e.command.command.endsWith("test")')
        + filtered.sink(rules=["handed", "run-*"], filter='e.handoff.source_session_id == "c2"')
    )
    ran(home, "x1", "low 1", "high test", prompt=marker("claude", "c1"))
    ran(home, "x2", "high 2", prompt=marker("claude", "c2"))
    assert sync(home) == ""
    assert (commands(named), commands(patterned)) == (["low 1"], ["high 2", "low 1"])
    assert [(each["rule_id"], each["session_id"]) for each in filtered.alerts] == [("handed", "x2")]
    assert home.json("status")["waiting_alerts"] == 0


def test_a_wrong_filter_is_named_by_its_line_and_loses_nothing(home, webhooks):
    well, broken = webhooks(), webhooks()
    first = "# filter = 'no'\n" + well.sink(filter="true") + broken.sink()
    config = first + 'filter = """\ne.session.id != "" &&\ne.command.comand == "high 1"\n"""\n'
    place = f"{home.configure(config)}:11"
    assert place in sync(home)
    ran(home, "x1", "high 1", "high 2")
    warning = sync(home)
    assert place in warning
    assert "e.command.command" in warning
    assert "2 alerts wait" in warning
    assert (len(well.alerts), broken.requests) == (2, [])
    assert place in sink_checks(home)[0][1]
    assert place in home.run("alerts", "test", code=1).stdout
    broken.alerts.clear()
    home.configure(config.replace("comand", "command"))
    assert (sync(home), commands(broken)) == ("", ["high 1"])


def test_a_destinations_wrong_filter_is_named_by_its_line(home):
    path = home.configure('[[forward]]\ntype = "jsonl"\npath = "~/a"\n\nfilter = "e.nope"')
    assert f"{path}:5" in home.run("forward", "test", code=1).stdout


def test_doctor_names_a_rule_that_a_sink_misspells(home, hook):
    home.configure(hook.sink(rules=["run-*", "run-hihg"]))
    assert sink_checks(home) == [
        ("warn", '"run-hihg" in its rules matches no rule. Did you mean "run-high"?')
    ]


def test_twelve_identical_commands_give_one_message_and_later_repeats_wait(home, webhooks):
    hook, slack = webhooks(), webhooks()
    home.configure(hook.sink(group="5m") + slack.sink(group="5m", format="slack"))
    session = ran(home, "x1", *["high"] * 12)
    sync(home)
    [message] = hook.alerts
    stored = home.json("alerts")
    assert (message["count"], message["first_timestamp"]) == (12, stored[-1]["timestamp"])
    assert set(message["alert_ids"]) == {alert["alert_id"] for alert in stored}
    assert stored[0].items() <= message.items()
    assert slack.alerts[0]["text"] == "Beacon high alert (12 times): A title"

    for _ in range(3):
        session.command("high").save()
        assert sync(home) == ""
    session.command("critical").save()
    ran(home, "x2", "high")
    sync(home)
    told = [(each["rule_id"], each["session_id"], each["count"]) for each in hook.alerts[1:]]
    assert told == [("run-critical", "x1", 1), ("run-high", "x2", 1)]
    assert [status for status, _ in sink_checks(home)] == ["ok"]

    age_outbox(home, minutes=5)
    sync(home)
    assert [each["count"] for each in hook.alerts[3:]] == [3]


def test_a_digest_is_one_summary_of_what_still_stands(home, webhooks):
    hook, slack = webhooks(), webhooks()
    home.configure(hook.sink(digest="1d") + slack.sink(digest="1d", format="slack"))
    ran(home, "x1", "low", "low", "critical")
    sync(home)
    age_outbox(home, hours=23)
    ran(home, "x2", "low", "high")
    assert (sync(home), hook.requests) == ("", [])
    home.run("alerts", "dismiss", "--rule", "run-critical")
    age_outbox(home, hours=1)
    assert sync(home) == sync(home) == ""
    [digest] = hook.alerts
    assert home.json("alerts")[0].keys() < digest.keys()
    assert (digest["count"], digest["severity"]) == (4, "high")
    counts = [(rule["rule_id"], rule["count"], rule["sessions"]) for rule in digest["rules"]]
    assert counts == [("run-high", 1, 1), ("run-low", 3, 2)]
    lines = [block["text"]["text"] for block in slack.alerts[0]["blocks"]]
    assert lines[0] == "Beacon digest: 4 alerts from 2 rules"
    assert lines[2] == "low: 3 alerts in 2 sessions, rule run-low: A title"
    assert len(home.json(*lines[-1].split()[1:])) >= 4


def test_redacting_the_alerts_that_wait_does_not_put_off_their_digest(home, hook):
    home.configure(hook.sink(digest="1d"))
    ran(home, "x1", "low ACME-1234")
    sync(home)
    age_outbox(home, hours=24)
    home.configure(hook.sink(digest="1d") + "[capture]\nredact_patterns = ['ACME-[0-9]+']")
    assert home.json("redact")["queued_alerts"] == 1
    sync(home)
    assert [digest["count"] for digest in hook.alerts] == [1]


def test_a_threshold_that_moves_while_it_waits_is_sent_once(home, hook):
    threshold = {"scope": "host", "window": "1h", "at_least": 2}
    threshold["match"] = 'e.command.command == "burst"'
    rule = json.loads(install(home, "burst", "true").read_text())
    del rule["match"]
    home.write(
        ".beacon/endpoint/rules/burst.rule.yaml", json.dumps(rule | {"threshold": threshold})
    )
    hook.down()
    home.configure(hook.sink())
    early = ran(home, "early")
    ran(home, "late").wait(minutes=10).command("burst").command("burst").save()
    sync(home)
    early.command("burst").command("burst").save()
    sync(home)
    hook.up()
    sync(home)
    assert [alert["session_id"] for alert in hook.alerts] == ["early"]


@pytest.mark.parametrize("is_pruned", [False, True])
def test_redact_reaches_a_reason_that_waits(home, hook, is_pruned):
    rule = json.loads(install(home, "quoting", 'e.command.command.startsWith("use")').read_text())
    rule["emit"]["reason"] = "It ran {command.command}"
    home.write(".beacon/endpoint/rules/quoting.rule.yaml", json.dumps(rule))
    hook.down()
    home.configure(hook.sink())
    session = ran(home, "x1", "use ZQXJ-73910482")
    sync(home)
    if is_pruned:
        session.path.unlink()
        assert home.json("prune", "--older-than", "1s")["alerts"] == 1
    home.configure("[capture]\nredact_patterns = ['ZQXJ-\\d+']\n" + hook.sink())
    assert home.json("redact")["queued_alerts"] == 1
    assert not files_holding(home.beacon_folder, "ZQXJ-739")
    hook.up()
    sync(home)
    assert commands(hook) == ["use [REDACTED]"]


def test_headers_come_from_a_file_and_a_variable_and_nothing_goes_without_them(home, hook):
    home.configure(hook.sink(headers_file="~/headers", headers_env="SIEM_HEADERS"))
    ran(home, "x1", "high")
    given = {"SIEM_HEADERS": "X-Team=a%2Cb, X-Key=s3cret=="}
    assert "SIEM_HEADERS in headers_env is not set" in sync(home)
    assert "name=value pairs" in (warning := sync(home, env={"SIEM_HEADERS": "s3cret"}))
    assert "s3cret" not in warning
    assert f"cannot read {home.path}/headers" in sync(home, env=given)
    for content, told in (("# none\n", "has no header"), ("\ns3cret\n", "line 2 of")):
        home.write("headers", content)
        assert told in (warning := sync(home, env=given))
        assert "s3cret" not in warning
    assert hook.requests == []
    home.write("headers", "# The SIEM's token\r\nAuthorization: Bearer t:1\r\n")
    assert sync(home, env=given) == ""
    sent = hook.requests[0].headers
    assert [sent[name] for name in ("Authorization", "X-Team", "X-Key")] == [
        "Bearer t:1",
        "a,b",
        "s3cret==",
    ]


def test_a_schedule_never_records_the_variable_with_the_headers(home, hook, monkeypatch):
    home.configure(hook.sink(headers_env="SIEM_HEADERS"))
    monkeypatch.setenv("SIEM_HEADERS", "X-Key=s3cret")
    job = home.run("endpoint", "schedule", "install", "--scheduler", "cron", "--print").stdout
    [warning] = missing_from({}, "the job")
    assert "does not get SIEM_HEADERS" in warning
    assert "headers_file" in warning
    assert "s3cret" not in job + warning
