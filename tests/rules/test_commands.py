import subprocess
import sys

from beacon.rules.cache import SHIPPED
from beacon.rules.precompile import shipped_content
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import READ, UPLOAD, alerted, install, rule_text
from tests.support.store import sync
from tests.support.transcript import marker


def listed(home):
    return {rule["id"]: rule for rule in home.json("rules", "list")}


def test_a_rule_is_added_switched_off_and_on_and_removed(home):
    home.run("rules", "add", home.write("mine.yml", rule_text("mine", UPLOAD)))
    assert {rule["source"] for rule in listed(home).values()} == {"added", "built-in"}
    for action in ("disable", "enable", "remove"):
        home.run("rules", action, "mine")
        ClaudeSession(home, action).command("upload").save()
        sync()
    assert alerted("mine") == ["enable"]
    assert "mine" not in listed(home)


def test_a_pack_with_a_failing_rule_adds_nothing(home):
    home.write("pack/good.rule.yaml", rule_text("good", UPLOAD))
    home.write("pack/bad.rule.yaml", rule_text("bad", "e.nothing"))
    assert "FAIL  bad" in home.run("rules", "add", "pack", code=1).stdout
    assert not (home.beacon_folder / "rules").exists()


def test_an_installed_id_is_replaced_only_by_force(home):
    built_in = next(iter(listed(home)))
    path = home.write("mine.yml", rule_text(built_in, UPLOAD))
    assert "--force" in home.run("rules", "add", path, code=1).stderr
    assert "disable" in home.run("rules", "remove", built_in, code=1).stderr
    home.run("rules", "add", path, "--force")
    home.run("rules", "add", path)
    assert listed(home)[built_in]["source"] == "added"
    assert f'"{built_in}"?' in home.run("rules", "disable", built_in[:-1], code=1).stderr


def test_scan_looks_back_stores_nothing_and_fails_on_what_it_hides(home):
    ClaudeSession(home, "first").read("secret").command("upload").save()
    ClaudeSession(home, "second").command("upload").save()
    sync()
    home.write("pack/a.rule.yaml", rule_text("a", UPLOAD, severity="low"))
    home.write("pack/b.rule.yaml", rule_text("b", READ, UPLOAD))
    found = home.json("scan", "--rules", "pack")
    assert [(f["rule_id"], len(f["events"])) for f in found] == [("b", 2), ("a", 1), ("a", 1)]
    assert {"title", "severity", "posture", "session_id", "reason"} <= found[0].keys()
    assert found[0]["events"][1]["command"]["command"] == "upload"
    assert len(home.json("scan", "--rules", "pack", "--session", "sec")) == 1
    hidden = ("--min-severity", "critical", "--fail-on", "high")
    assert home.json("scan", "--rules", "pack", *hidden, code=1) == []
    assert alerted("a") == []


def test_an_alert_is_shown_with_its_events_and_their_chain(home):
    install(home, "across", READ, UPLOAD, scope="lineage", severity="critical")
    install(home, "slight", UPLOAD, severity="info")
    ClaudeSession(home, "reader").prompt("Go.").read("secret").save()
    uploader = CodexSession(home, "uploader").wait(minutes=1).prompt(marker("claude", "reader"))
    uploader.command("upload \x1b[2J").save()
    sync()
    (alert,) = home.json("alerts", "--min-severity", "critical")
    assert home.json("alerts", "--since", "2026-12-02") == []
    shown = home.run("alerts", "show", alert["alert_id"][:8]).stdout
    assert "/home/dev/shop/secret" in shown
    assert "└─ codex_cli uploader" in shown
    assert "\x1b" not in shown


def test_the_shipped_pack_is_compiled_from_todays_rules_and_compiler():
    assert SHIPPED.read_bytes() == shipped_content(), "run `make pack`"


def test_a_sync_compiles_a_rule_only_the_first_time(home):
    def compiles():
        session.prompt("More.").save()
        script = "import sys, beacon.service as s; s.run_round(); print('yaml' in sys.modules)"
        return subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"

    session = ClaudeSession(home)
    assert not compiles()
    install(home, "mine", UPLOAD)
    assert [compiles(), compiles()] == [True, False]


def test_a_damaged_list_of_disabled_rules_is_named_until_it_is_renewed(home):
    home.write(".beacon/endpoint/rules/disabled.json", "{")
    assert "disabled.json is damaged" in home.run("rules", "list").stderr
    home.run("rules", "disable", "beacon-reverse-shell")
    assert home.run("rules", "list").stderr == ""
