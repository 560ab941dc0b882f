"""Finding an agent's program, and `beacon doctor handoff`."""

import os
import time

import pytest

from beacon.core.errors import BeaconError
from beacon.handoff.launch.binaries import Finder
from beacon.runtimes.launchers import LAUNCHER_OF
from beacon.service.handoff_doctor import readiness
from tests.handoff.agents import agents, called, program  # noqa: F401
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession

CLAUDE = LAUNCHER_OF["claude_code"]


@pytest.fixture
def claude(request):
    return request.getfixturevalue("agents") / "claude"


def test_a_second_copy_is_shadowed_but_a_link_to_the_first_is_not(home, claude, monkeypatch):
    other = home.path / "claude"
    monkeypatch.setenv("PATH", f"{claude.parent}:{home.path}")
    other.symlink_to(claude)
    assert Finder().find(CLAUDE) == ("found", str(claude), None)
    other.unlink()
    program(other)
    assert Finder().find(CLAUDE) == ("shadowed", str(claude), str(other))


def test_the_login_shells_path_comes_before_the_usual_folders(home, claude, monkeypatch):
    claude.unlink()
    usual, login = program(home.path / ".local/bin/claude"), program(home.path / "own/claude")
    assert Finder().find(CLAUDE)[:2] == ("off_path", str(usual))
    shell = program(home.path / "shell", f"echo Hello; echo PATH={login.parent}; /bin/sleep 1 &")
    monkeypatch.setenv("SHELL", str(shell))
    assert Finder(shell_seconds=0.4).find(CLAUDE)[:2] == ("off_path", str(login))


def test_a_missing_or_windows_only_program_names_the_install_command(home, claude, monkeypatch):
    claude.unlink()
    program(home.path / "claude")
    monkeypatch.setenv("PATH", f".::{claude.parent}")
    missing = Finder().find(CLAUDE)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    program(claude.with_suffix(".exe"))
    for binary, state in ((missing, "missing"), (Finder().find(CLAUDE), "windows_only")):
        assert binary.state == state
        with pytest.raises(BeaconError, match="npm install -g @anthropic-ai/claude-code"):
            binary.require_path(CLAUDE)


def test_the_doctor_reads_each_latest_session_and_writes_nothing(home):
    os.utime(ClaudeSession(home, "older").prompt("Go.").save().path, (1, 1))
    ClaudeSession(home, "newer").prompt("Go.").save()
    CodexSession(home).prompt("Go.").save().path.write_text("not json\n")
    before = set(home.path.rglob("*"))
    found = {each["harness"]: each for each in home.json("doctor", "handoff")["runtimes"]}
    assert found["claude_code"]["latest"] == {"state": "readable", "id": "newer", "problem": None}
    assert found["claude_code"]["lanes"] == ["launch", "reopen", "hook", "file", "mcp"]
    states = [found[name]["latest"]["state"] for name in ("codex_cli", "cline", "goose")]
    assert states == ["unreadable", "none", "no_reader"]
    assert "unreadable" in home.run("doctor", "handoff").stdout
    assert set(home.path.rglob("*")) == before
    assert not called(home)


def test_a_login_shell_that_hangs_does_not_hold_the_doctor_up(home, claude, monkeypatch):
    claude.unlink()
    monkeypatch.setenv("SHELL", str(program(home.path / "shell", "exec /bin/sleep 9")))
    began = time.monotonic()
    assert readiness()[0].binary_state == "missing"
    assert time.monotonic() - began < 2
