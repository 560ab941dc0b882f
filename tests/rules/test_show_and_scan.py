from datetime import timedelta

from beacon.core.model.times import now
from tests.support.claude import ClaudeSession
from tests.support.rules import READ, UPLOAD, install, rule_text
from tests.support.store import sync


def test_a_rule_is_shown_with_no_store(home):
    install(home, "r", READ, UPLOAD, repeat=True)
    home.run("rules", "disable", "r")
    shown = home.json("rules", "show", "r")
    assert (shown["enabled"], shown["source"], shown["fired"]["total"]) == (False, "added", 0)
    assert [step["match"] for step in shown["correlation"]["steps"]] == [READ, UPLOAD]
    text = home.run("rules", "show", "r").stdout
    assert f"match: {UPLOAD}\n" in text
    assert "repeat: true" in text
    assert not home.store.exists()
    assert '"beacon-reverse-shell"?' in home.run("rules", "show", "reverse-shell", code=1).stderr


def test_a_rule_is_shown_with_its_exceptions_and_how_often_it_fired(home):
    install(home, "r", UPLOAD)
    for days in (0.5, 3, 30):
        ClaudeSession(home, str(days), start=now() - timedelta(days)).command("upload").save()
    sync()
    home.run("rules", "except", "r", 'e.branch == "docs"', "--why", "Only the manual")
    newest, *_ = home.json("alerts")
    home.run("alerts", "ack", newest["alert_id"])
    fired = home.json("rules", "show", "r")["fired"]
    assert (fired["last_24_hours"], fired["last_7_days"], fired["total"]) == (1, 2, 3)
    assert fired["by_status"] == {"open": 2, "acknowledged": 1, "dismissed": 0, "resolved": 0}
    assert fired["last"][:19] == newest["timestamp"][:19]
    assert "Only the manual" in home.run("rules", "show", "r").stdout


def test_since_keeps_a_finding_whose_earlier_steps_are_older(home):
    install(home, "r", READ, UPLOAD, window="3d")
    for name, days in (("old", 0), ("recent", 2)):
        session = ClaudeSession(home, name, start="2026-03-01T09:00:00Z").read("secret")
        session.wait(days=days).command("upload").save()
    sync()
    (found,) = home.json("scan", "--since", "2026-03-02")
    assert (found["session_id"], len(found["events"])) == ("recent", 2)
    assert home.json("scan", "--since", "2026-03-04", "--fail-on", "low") == []


def test_rule_chooses_rules_and_runs_a_disabled_one(home):
    for rule_id in ("first", "second", "third"):
        install(home, rule_id, UPLOAD)
    home.run("rules", "disable", "first")
    ClaudeSession(home).command("upload").save()
    sync()
    found = home.json("scan", "--rule", "first", "--rule", "second", "--rule", "first")
    assert [each["rule_id"] for each in found] == ["first", "second"]
    assert '"third"?' in home.run("scan", "--rule", "thrid", code=1).stderr
    draft = home.write("draft.rule.yaml", rule_text("draft", UPLOAD))
    assert len(home.json("scan", "--rules", draft, "--rule", "draft")) == 1
    assert "no rule has" in home.run("scan", "--rules", draft, "--rule", "first", code=1).stderr


def test_a_summary_has_a_row_for_each_rule(home):
    install(home, "busy", UPLOAD, severity="low")
    install(home, "quiet", READ)
    ClaudeSession(home, "a", start="2026-03-01T09:00:00Z").command("upload").command(
        "upload"
    ).save()
    ClaudeSession(home, "b", start="2026-03-05T09:00:00Z").command("upload").save()
    sync()
    (row,) = home.json("scan", "--summary")
    assert (row["rule_id"], row["findings"], row["sessions"]) == ("busy", 3, 2)
    assert (row["first"][:10], row["last"][:10]) == ("2026-03-01", "2026-03-05")
    lines = home.run("scan", "--summary", "--rule", "busy", "--rule", "quiet").stdout.splitlines()
    assert lines[1].split() == ["quiet", "high", "0", "0"]
    assert (
        home.json("scan", "--summary", "--min-severity", "high", "--fail-on", "low", code=1) == []
    )
