"""The automatic handoff of a Codex session, through `beacon-hook` and real rollout files."""

import contextlib
import json
import os
import subprocess
import sys
import time

import pytest

from beacon.core.fs.locks import locked
from tests.support.codex import CodexSession

MILLION = 1_000_000
INSTALL = ("endpoint", "install", "--harness", "codex", "--service", "none")


class Running:
    def __init__(self, home, session_id="codex-1", folder="shop", **options):
        self.home, self.project = home, home.path / folder
        (self.project / ".git").mkdir(parents=True, exist_ok=True)
        self.rollout = CodexSession(home, session_id, cwd=self.project, **options).save()

    def fill(self, tokens, window=MILLION):
        self.rollout.prompt("Round the total")
        info = {"last_token_usage": {"total_tokens": tokens}, "model_context_window": window}
        self.rollout.event("token_count", info=info).save()
        return self

    def compact(self, tokens, window=MILLION):
        self.rollout.compact("So far, rounding.")
        return self.fill(tokens, window)

    def start_hook(self, event, **more):
        payload = {"hook_event_name": event, "session_id": self.rollout.id, **more}
        payload |= {"transcript_path": str(self.rollout.path), "cwd": str(self.project)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        hook = subprocess.Popen(["beacon-hook", "codex", "auto"], **pipes)
        with hook.stdin:
            json.dump(payload, hook.stdin)
        return hook

    def hook(self, event, **more):
        with self.start_hook(event, **more) as hook:
            said = hook.stdout.read()
        assert hook.returncode == 0
        return json.loads(said or "{}")

    def denial(self, **more):
        reply = self.hook("PreToolUse", tool_name="Bash", **more).get("hookSpecificOutput")
        assert not reply or reply["permissionDecision"] == "deny"
        return reply and reply["permissionDecisionReason"]

    def auto(self, *words, **options):
        return self.home.run("handoff", "auto", *words, **{"cwd": self.project} | options)

    def status(self, *words, **options):
        return json.loads(self.auto("status", "--json", *words, **options).stdout)

    def notes(self):
        return sorted(self.home.beacon_folder.glob("notes/*/0*.md"))

    @contextlib.contextmanager
    def saving(self, event):
        """A save that stays under way, since the notes are locked."""
        with locked(self.home.beacon_folder / "notes/.lock", 0):
            hook = self.start_hook(event)
            deadline = time.monotonic() + 20
            while self.status()["state"] != "writing":
                assert time.monotonic() < deadline
            yield hook
        with hook:
            hook.stdout.read()


@pytest.fixture
def session(home):
    return Running(home)


@pytest.fixture
def blocked(session):
    session.fill(300_000).hook("Stop")
    return session


def test_a_crossing_saves_once_and_then_denies_tools_with_the_pickup_line(session):
    assert session.fill(299_999).hook("Stop") == {}
    assert not session.fill(300_000).denial()

    assert "beacon handoff prime shop" in session.hook("Stop")["systemMessage"]
    assert session.fill(310_000).hook("Stop") == {}

    [note] = session.notes()
    assert "Round the total" in note.read_text()
    assert "`beacon handoff prime shop`" in session.denial()
    expected = {"state": "saved", "blocked": True, "tokens": 310_000, "path": str(note)}
    assert session.status().items() >= expected.items()
    assert not list(session.home.beacon_folder.glob("spool/*"))


def test_a_dip_lets_tools_through_but_is_no_new_crossing(blocked):
    assert not blocked.fill(295_000).denial()
    blocked.hook("Stop")

    assert blocked.fill(305_000).hook("Stop") == {}
    assert blocked.denial()


def test_only_a_compaction_that_brings_the_count_down_arms_it_again(blocked):
    assert blocked.compact(305_000).hook("Stop") == {}
    assert not blocked.denial()

    blocked.compact(200_000).fill(301_000).hook("Stop")

    assert len(blocked.notes()) == 2
    assert blocked.denial()


def test_a_rewind_that_brings_the_count_down_arms_it_again(blocked):
    blocked.rollout = blocked.rollout.rewind()
    assert not blocked.fill(250_000).denial()

    blocked.fill(320_000).hook("Stop")

    assert len(blocked.notes()) == 2


def test_another_window_has_a_threshold_only_once_it_is_given_one(home, session):
    assert session.fill(250_000, 258_400).hook("Stop") == {}
    assert "258400 = TOKENS" in session.auto("status").stdout

    home.configure("[auto_handoff.thresholds]\n258_400 = 200_000\n")
    session.hook("Stop")

    assert session.denial()


def test_subagents_are_neither_denied_nor_saved(blocked):
    assert not blocked.denial(agent_id="helper-1")
    assert blocked.compact(50_000).hook("PreCompact", agent_id="helper-1") == {}


def test_a_save_that_fails_says_why_and_blocks_nothing(home, session):
    home.write(".beacon/endpoint/notes", "A file is in the way.")

    assert "cannot write" in session.fill(300_000).hook("Stop")["systemMessage"]
    assert session.hook("Stop") == {}
    assert not session.denial()
    assert session.status()["state"] == "failed"
    assert list(session.hook("PreCompact")) == ["systemMessage"]


def test_the_gate_fails_open(home, blocked):
    [state] = home.beacon_folder.glob("auto-handoff/*.json")
    for path in (home.configure(""), state, blocked.rollout.path):
        sound = path.read_bytes()
        path.write_text("[damaged")
        assert not blocked.denial(), path
        path.write_bytes(sound)
    assert blocked.denial()

    blocked.rollout.path.unlink()
    assert not blocked.denial()


def test_the_gate_loads_nothing_heavy_unless_the_session_is_blocked(session):
    session.fill(1000).hook("Stop")
    payload = {"hook_event_name": "PreToolUse", "session_id": "codex-1", "transcript_path": "x"}
    command = [sys.executable, "-X", "importtime", "-m", "beacon.cli.hook", "codex", "auto"]

    loaded = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)

    assert "handoff.auto.hook" in loaded.stderr
    assert "msgspec" not in loaded.stderr


def test_a_compaction_saves_first_unless_this_window_has_a_save(session):
    session.fill(9000, 128_000).hook("PreCompact")
    assert session.hook("PreCompact") == {}
    assert len(session.notes()) == 1

    session.compact(6000, 128_000).hook("PreCompact")
    assert len(session.notes()) == 2
    assert not session.denial()


def test_a_compaction_after_a_threshold_save_saves_nothing_and_lifts_the_block(blocked):
    assert blocked.hook("PreCompact") == {}
    assert not blocked.denial()


def test_a_compaction_does_not_wait_for_a_save_that_is_under_way(session):
    with session.fill(300_000).saving("Stop"):
        assert session.hook("PreCompact") == {}
        session.compact(305_000)

    assert len(session.notes()) == 1
    assert not session.denial()


def test_unblock_holds_for_this_window_even_during_the_save(session):
    with session.fill(300_000).saving("Stop"):
        session.auto("unblock")
    assert len(session.notes()) == 1
    assert not session.denial()

    session.compact(20_000).fill(300_000).hook("Stop")
    assert session.denial()


def test_a_save_that_is_killed_shows_as_failed(session):
    with session.fill(300_000).saving("Stop") as hook:
        hook.kill()

    assert session.status()["failure"] == "the save was cut short"
    assert not session.denial()


def test_now_refuses_an_empty_session_and_otherwise_saves_without_blocking(home, session):
    assert "nothing to hand off" in session.auto("now", code=1).stderr
    unwritten = {"CODEX_THREAD_ID": "codex-2"}
    assert "nothing to hand off" in session.fill(400_000).auto("now", env=unwritten, code=1).stderr

    said = session.auto("now", "--session", "codex-1", cwd=home.path).stdout

    assert "beacon handoff prime shop" in said
    assert not session.denial()
    assert session.hook("PreCompact") == {}


def test_a_command_finds_its_session_by_the_shell_or_the_project(home, blocked):
    Running(home, "codex-2", start="2026-12-02T09:00:00Z").fill(1000)
    Running(home, "codex-3", "shop/vendored", start="2026-12-03T09:00:00Z").fill(1000)

    assert blocked.status()["session_id"] == "codex-2"
    assert blocked.status(env={"CODEX_THREAD_ID": "codex-1"})["blocked"]
    assert "--session" in blocked.auto("status", cwd=home.path, code=1).stderr
    assert "codex-1" in blocked.auto("unblock").stdout
    assert not blocked.denial()


def test_the_hooks_come_with_the_flag_are_mended_and_go_with_uninstall(home):
    theirs = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}'
    path = home.write(".codex/hooks.json", theirs)
    home.run(*INSTALL)
    plain = json.loads(path.read_text())["hooks"]
    assert "codex auto" not in path.read_text()

    assert home.run(*INSTALL, "--auto-handoff").stdout.count("trust Beacon's hooks") == 1
    whole = json.loads(path.read_text())
    added = {
        event: group["hooks"][0]["timeout"]
        for event, groups in whole["hooks"].items()
        for group in groups
        if group not in plain.get(event, [])
    }
    assert added == {"PreToolUse": 3, "Stop": 120, "PreCompact": 120}

    path.write_text(json.dumps({"hooks": whole["hooks"] | {"PreCompact": []}}))
    subprocess.run(["beacon", "doctor", "--fix"], capture_output=True)
    assert json.loads(path.read_text()) == whole

    home.run("endpoint", "uninstall")
    assert json.loads(path.read_text()) == json.loads(theirs)


def test_a_new_session_clears_away_the_state_of_those_long_at_rest(home):
    folder = home.beacon_folder / "auto-handoff"
    for name in ("at-rest.json", "at-rest.lock", "at-rest.saving", "in-use.lock"):
        os.utime(home.write(folder / f"codex-{name}", ""), (0, 0))
    home.write(folder / "codex-in-use.json", "")
    Running(home, "new").fill(10).hook("Stop")
    left = ["codex-in-use.json", "codex-in-use.lock", "codex-new.json", "codex-new.lock"]
    assert sorted(os.listdir(folder)) == left
