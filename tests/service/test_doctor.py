import os

import pytest

from tests.support.claude import ClaudeSession
from tests.support.recordings import lay_recordings
from tests.support.store import sync


@pytest.fixture(autouse=True)
def no_schedulers(home, monkeypatch):
    """With only `beacon` on PATH, no real crontab or service manager can be asked."""
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep)[0])


def faults(home, *options, code=0):
    checks = home.json("doctor", *options, code=code)["checks"]
    found = [check for check in checks if check["status"] != "ok"]
    assert all(check["action"] for check in found)
    return {(check["name"], check["status"]) for check in found} - {("schedule", "warn")}


def test_doctor_names_what_is_not_synced_and_fix_syncs_it(home):
    ClaudeSession(home).prompt("Go.").reply().save()
    assert faults(home) == {("store", "warn"), ("reader", "warn")}
    assert faults(home, "--fix") == set()


def test_doctor_counts_a_session_in_two_files_once(home):
    def about_codex():
        return [line for line in home.run("doctor").stdout.splitlines() if "reader (codex)" in line]

    lay_recordings(home)
    assert len(list(home.path.glob(".codex/**/rollout-*"))) == 9
    assert "8 session(s) are not synced" in about_codex()[0]
    sync("codex")
    assert about_codex() == ["ok    reader (codex): 8 session(s)"]


def test_doctor_fails_on_an_open_store_a_bad_config_and_an_unreadable_source(home):
    session = ClaudeSession(home).prompt("Go.").reply().save()
    sync()
    home.store.chmod(0o644)
    assert faults(home, code=1) == {("store", "fail")}
    assert faults(home, "--fix") == set()
    home.configure("[capture")
    session.path.with_name("gone.jsonl").symlink_to("nowhere")
    assert faults(home, code=1) == {("config", "fail"), ("reader", "fail")}


def test_status_and_doctor_see_what_is_installed(home):
    home.run("endpoint", "hooks", "install", "--harness", "claude")
    parts = home.json("endpoint", "status")["harnesses"]
    installed = [(part["harness"], part["kind"]) for part in parts if part["state"] == "installed"]
    assert installed == [("claude_code", "hooks")]
    home.write(".claude/settings.json", "{")
    assert ("hooks", "fail") in faults(home, code=1)
    assert "hooks (claude_code)" in home.run("endpoint", "doctor", code=1).stdout
