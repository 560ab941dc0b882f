"""`beacon status`."""

import os
from datetime import UTC, datetime

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker


def test_before_any_sync_it_warns_of_the_deadline_and_creates_nothing(home):
    written = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
    os.utime(ClaudeSession(home).prompt("one").save().path, (written, written))
    done = home.run("status")
    assert "not created yet" in done.stdout
    assert ".codex (not found)" in done.stdout
    assert "2026-03-31" in done.stderr
    assert home.json("status")["store_id"] is None
    assert not home.beacon_folder.exists()


def test_it_counts_what_is_captured_archived_and_waiting(home):
    old = ClaudeSession(home, "c").prompt("one").save()
    new = CodexSession(home).prompt(marker("claude", "c")).save()
    sync()
    old.path.unlink()
    sync()
    new.prompt("two").save()
    status = home.json("status")
    keys = ("harness", "sessions", "archived_sessions", "handoffs", "waiting_sessions")
    assert [tuple(runtime[key] for key in keys) for runtime in status["runtimes"][:2]] == [
        ("claude_code", 1, 1, 0, 0),
        ("codex_cli", 1, 0, 1, 1),
    ]
    synced = datetime.fromisoformat(status["runtimes"][0]["last_synced_at"])
    assert abs((datetime.now(UTC) - synced).total_seconds()) < 60
    assert status["warnings"] == []


def test_it_gives_the_id_that_a_fleets_files_are_kept_under(home):
    home.configure('[[forward]]\ntype = "parquet"\nlocation = "~/lake"')
    ClaudeSession(home).prompt("one").save()
    sync()
    home.run("forward", "run")
    assert (home.path / f"lake/v1/events/machine={home.json('status')['store_id']}").is_dir()


def test_a_sync_with_an_error_does_not_count_as_the_last_one(home):
    os.mkfifo(ClaudeSession(home).prompt("one").save().path.with_name("pipe.jsonl"))
    sync()
    assert home.json("status")["runtimes"][0]["last_synced_at"] is None
