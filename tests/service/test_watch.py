"""`--watch`. The interval is an hour, so only a noticed change can bring anything in."""

import shutil
import signal
import subprocess
from datetime import timedelta
from threading import Event

import pytest

from beacon.runtimes.registry import BY_HARNESS
from beacon.service import watch as watching
from beacon.sync.targets import Target
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import prompts, rows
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


def rounds_after(monkeypatch, steps, interval=timedelta(hours=1)):
    """Watch Claude Code's folder, while the system reports only the paths that each step gives."""

    def scripted(*_folders, **_options):
        yield set()
        for step in steps:
            yield {(None, str(path)) for path in step()}
        stop.set()
        yield set()

    monkeypatch.setattr(watching, "_MISSES_OPEN_FILES", False)
    monkeypatch.setattr(watching.watchfiles, "watch", scripted)
    stop, targets = Event(), [Target.of(BY_HARNESS["claude_code"])]
    return [done.reports[0] for done in watching.watch(lambda: targets, interval, stop)][2:]


@pytest.mark.parametrize(("hours", "stored"), [(1, ["1", "2", "a"]), (0, ["1", "2", "a", "b"])])
def test_what_was_not_reported_waits_for_the_interval(home, session, monkeypatch, hours, stored):
    other = ClaudeSession(home, "other").prompt("a").save()

    def change_both():
        other.prompt("b").save()
        return [session.prompt("2").save().path]

    (report,) = rounds_after(monkeypatch, [change_both], timedelta(hours=hours))
    assert (sorted(prompts()), report.sessions) == (stored, 2)


def test_reported_folders_are_followed_as_they_come_and_go(home, session, monkeypatch):
    new = ClaudeSession(home, "new", cwd="/elsewhere").prompt("2")

    def remove():
        shutil.rmtree(new.path.parent)
        return [new.path.parent]

    reports = rounds_after(monkeypatch, [lambda: [new.save().path.parent], remove])
    assert [report.sessions for report in reports] == [2, 1]
    assert rows("select session_id from sessions where not source_present") == [("new",)]


def test_a_transcript_that_is_a_link_is_read_when_its_target_is_reported(session, monkeypatch):
    target = session.path.rename(session.path.with_suffix(".kept"))
    session.path.symlink_to(target)
    rounds_after(monkeypatch, [lambda: [session.prompt("2").save().path.resolve()]])
    assert prompts() == ["1", "2"]


def test_a_store_that_is_deleted_while_watching_is_filled_again(home, session, monkeypatch):
    ClaudeSession(home, "other").prompt("a").save()

    def delete():
        home.store.unlink()
        return [session.prompt("2").save().path]

    rounds_after(monkeypatch, [delete])
    assert sorted(prompts()) == ["1", "2", "a"]


def test_a_title_in_a_file_of_its_own_lands(home, watcher):
    CodexSession(home, "x").prompt("2").save()
    eventually(lambda: prompts() == ["1", "2"])
    home.write(".codex/session_index.jsonl", '{"id": "x", "thread_name": "Named"}\n')
    eventually(lambda: rows("select title from sessions where session_id = 'x'") == [("Named",)])
