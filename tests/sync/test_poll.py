"""What a poll reads, what it skips, and what it remembers of sources that go."""

import json
import os
import shutil
import subprocess

import pytest

from tests.faults.plans import Plan, Run
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import RECORDED
from tests.support.store import prompts, rows, sync
from tests.support.transcript import marker


def presence():
    return dict(rows("select session_id, source_present from sessions"))


def test_only_what_is_new_is_read_and_no_transcript_is_touched(home):
    session = ClaudeSession(home, "a").prompt("one").save()
    ClaudeSession(home, "b").prompt("other").save()
    sync()
    before = session.prompt("two").save().path.stat().st_ctime_ns
    (report,) = sync().reports
    assert (report.sessions, report.sessions_changed, report.events_emitted) == (2, 1, 1)
    assert session.path.stat().st_ctime_ns == before


def test_a_bad_line_is_counted_once_and_the_exit_code_stays_0(home):
    session = ClaudeSession(home).prompt("one").raw(b"{oops\n").prompt("two").save()
    done = home.run("sync", "--json")
    assert json.loads(done.stdout)["malformed_lines"] == 1
    assert str(session.path) in done.stderr
    assert prompts() == ["one", "two"]
    session.prompt("three").save()
    assert sync().warnings == []


def sync_without_privileges():
    """Root reads any file, unless it gives up the capabilities to."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root can read anything here")
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    return subprocess.run([*prefix, "beacon", "sync", "--json"], capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_what_is_unreadable_is_named_holds_up_nothing_and_is_tried_again(home, kind):
    shut = ClaudeSession(home, "a", cwd="/a").prompt("a1").save()
    sync()
    shut.prompt("a2").save()
    ClaudeSession(home, "b").prompt("b1").save()
    path = shut.path if kind == "file" else shut.path.parent
    path.chmod(0)
    for _ in range(2):
        done = sync_without_privileges()
        assert (done.returncode, json.loads(done.stdout)["errors"]) == (1, 1)
        assert f"cannot read {path}: Permission denied" in done.stderr
    assert (prompts(), presence()) == (["a1", "b1"], {"a": True, "b": True})
    path.chmod(0o700)
    assert sync().problems == []
    assert prompts() == ["a1", "a2", "b1"]


def test_a_pipe_or_broken_link_named_like_a_transcript_is_named_and_not_waited_for(home):
    folder = ClaudeSession(home).prompt("one").save().path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "link.jsonl").symlink_to("nowhere")
    complaint = home.run("sync", code=1).stderr
    assert "pipe.jsonl" in complaint
    assert "link.jsonl" in complaint
    assert prompts() == ["one"]


def test_a_deleted_transcript_stays_in_the_store_marked_until_it_returns(home):
    session = ClaudeSession(home, "a").prompt("one").save()
    ClaudeSession(home, "b").prompt("two").save()
    sync()
    away = session.path.rename(home.path / "away")
    sync()
    assert (prompts(), presence()) == (["one", "two"], {"a": False, "b": True})
    away.rename(session.path)
    sync()
    assert presence() == {"a": True, "b": True}
    shutil.rmtree(home.path / ".claude")
    sync()
    assert presence() == {"a": False, "b": False}


def test_a_deletion_is_noticed_even_if_the_cursors_went_with_it(home):
    gone = ClaudeSession(home, "gone").prompt("one").save()
    ClaudeSession(home, "source").prompt("two").save()
    CodexSession(home, "x").prompt(marker("claude", "source")).save()
    sync()
    gone.path.unlink()
    shutil.rmtree(home.beacon_folder / "state")
    sync("codex")
    sync()
    assert presence() == {"gone": False, "source": True, "x": True}


def test_an_archived_rollout_is_still_present(home):
    session = CodexSession(home, "x").prompt("one").save()
    sync()
    (home.path / ".codex/archived_sessions").mkdir()
    session.path.rename(home.path / ".codex/archived_sessions" / session.path.name)
    assert sync().reports[0].events_emitted == 0
    assert presence() == {"x": True}


def test_two_folders_of_one_runtime_do_not_undo_each_other(home, monkeypatch):
    CodexSession(home, "a").prompt("one").save()
    CodexSession(home, "b", root=home.path / ".codex-work").prompt("two").save()
    changed = []
    for folder in (".codex-work", ".codex") * 2:
        monkeypatch.setenv("CODEX_HOME", str(home.path / folder))
        changed.append(sync().reports[0].sessions_changed)
    assert changed == [1, 1, 0, 0]
    assert presence() == {"a": True, "b": True}


def test_a_database_that_is_emptied_during_a_read_and_put_back_is_read_then(home):
    original, database = RECORDED / ".hermes/state.db", home.write(".hermes/state.db", b"")
    shutil.copy2(original, database)
    os.utime(database, (1e9, 1e9))
    run = Run(home, "sync", plan=Plan(shell=': > "$FILE"', sources={str(database): 0})).finish()
    assert (len(run.strikes), prompts()) == (1, [])
    shutil.copy2(original, database)
    os.utime(database, (1e9, 1e9))
    sync()
    assert prompts() != []
