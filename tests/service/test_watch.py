"""`--watch`. The interval is an hour, so only a noticed change can bring anything in."""

import signal
import subprocess
from datetime import timedelta
from threading import Event

import pytest

from beacon.runtimes.registry import BY_HARNESS
from beacon.service import watch as watching
from beacon.sync.poll import Target
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import prompts
from tests.support.waiting import eventually


@pytest.fixture
def session(home):
    return ClaudeSession(home).prompt("1").save()


@pytest.fixture
def watcher(home, session):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with home.start("sync", "--watch", "--interval", "1h", **pipes) as process:
        try:
            eventually(lambda: prompts() == ["1"])
            yield process
        finally:
            process.kill()


def test_new_lines_and_new_runtimes_land_silently_until_ctrl_c(home, session, watcher):
    session.prompt("2").save()
    eventually(lambda: prompts() == ["1", "2"])
    CodexSession(home).prompt("3").save()
    eventually(lambda: prompts() == ["1", "2", "3"])
    session.prompt("4").save()
    eventually(lambda: prompts() == ["1", "2", "3", "4"])
    home.run("sync")
    watcher.send_signal(signal.SIGINT)
    assert "".join(watcher.communicate(timeout=20)).strip() == ""
    assert watcher.returncode == 130


def test_a_round_that_fails_is_reported_and_tried_again(home, session, watcher):
    # An error in the first round ends the command, so that round must be over.
    session.prompt("2").save()
    eventually(lambda: prompts() == ["1", "2"])
    home.configure("[capture")
    session.prompt("3").save()
    assert "config.toml" in watcher.stderr.readline()
    home.configure("")
    eventually(lambda: prompts() == ["1", "2", "3"])


def test_a_failure_of_the_system_does_not_end_the_watch(home, session, watcher):
    in_the_way = home.beacon_folder / "state/staging/folder.jsonl"
    in_the_way.mkdir()
    session.prompt("2").save()
    assert str(in_the_way) in watcher.stderr.readline()
    in_the_way.rmdir()
    eventually(lambda: prompts() == ["1", "2"])


def test_on_macos_a_change_that_the_system_does_not_report_is_found(session, monkeypatch):
    monkeypatch.setattr(watching, "_MISSES_OPEN_FILES", True)
    monkeypatch.setattr(watching, "_LISTING_SECONDS", 0)
    monkeypatch.setattr(watching, "_REST_PER_SECOND_OF_LISTING", 0)

    def silent(*_folders, **_options):
        yield set()
        session.prompt("2").save()
        yield from [set()] * 3
        stop.set()
        yield set()

    monkeypatch.setattr(watching.watchfiles, "watch", silent)
    stop, targets = Event(), [Target.of(BY_HARNESS["claude_code"])]
    rounds = list(watching.watch(lambda: targets, timedelta(hours=1), stop))
    assert (prompts(), len(rounds)) == (["1", "2"], 3)
