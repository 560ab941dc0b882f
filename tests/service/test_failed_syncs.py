"""Doctor and status report a sync that failed, for as long as its cause may stand."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.runtimes.claude import reader
from beacon.runtimes.names import runtime_named
from beacon.service import run_round
from beacon.service.doctor import diagnose
from beacon.service.failed_rounds import failed_rounds
from beacon.service.status import status
from beacon.store import round_lock
from beacon.sync.targets import Target
from tests.support.claude import ClaudeSession
from tests.support.store import sync
from tests.support.traces import files_holding

WORD = "zebra-4711"


@pytest.fixture(autouse=True)
def session(home, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep)[0])
    session = ClaudeSession(home).prompt("Go.").reply().save()
    sync()
    return session


def failures():
    """Return what doctor says has failed, and require that status says the same."""
    found = [check.message for check in diagnose().checks if check.status == "fail"]
    assert status().problems == found
    return found


def fail_a_round(session, error):
    def raising(*_):
        raise error

    session.prompt("More.").save()
    with pytest.raises(type(error)):
        run_round(on_progress=raising)


def wrapped(cause):
    error = BeaconError(f"cannot use the store: {cause}. Try again.")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyError(WORD), "a bug in Beacon raised KeyError"),
        (MemoryError(), "not enough memory"),
        (OSError(24, "Too many open files", "/a/file"), "/a/file: Too many open files"),
        (wrapped(duckdb.OutOfMemoryException("Out of Memory Error: 8 MB")), "Out of Memory"),
        (wrapped(duckdb.ConversionException(f"cannot convert {WORD}")), "ConversionException"),
    ],
)
def test_a_failed_round_is_named_without_any_text_until_a_sync_succeeds(
    home, session, error, words
):
    fail_a_round(session, error)
    (said,) = failures()
    assert words in said
    assert files_holding(home.beacon_folder, WORD) == set()
    sync()
    assert failures() == []


def test_only_the_last_of_many_failures_is_kept_and_another_runtime_does_not_clear_it(session):
    for error in (KeyError(), KeyError(), MemoryError()):
        fail_a_round(session, error)
    sync("codex")
    run_round([])
    (said,) = failures()
    assert "not enough memory" in said
    sync("claude")
    assert failures() == []


def test_a_ctrl_c_is_no_failure_and_clears_none(session):
    fail_a_round(session, KeyboardInterrupt())
    assert failures() == []
    fail_a_round(session, MemoryError())
    fail_a_round(session, KeyboardInterrupt())
    assert len(failures()) == 1


def test_a_config_that_was_broken_at_the_last_sync_is_named(home):
    home.configure("[capture")
    home.run("sync", code=1)
    home.configure("")
    assert "is not valid TOML" in failures()[0]
    assert "error: the last sync failed" in home.run("status").stderr
    assert diagnose(fix=True).status != "fail"


def test_a_sync_that_gave_up_waiting_is_named(monkeypatch):
    monkeypatch.setattr(round_lock, "_TIMEOUT_SECONDS", 0)
    with round_lock.round_lock(), pytest.raises(BeaconError):
        sync()
    assert "has held" in failures()[0]


def test_a_round_is_no_failure_while_it_runs_but_is_once_it_is_killed(session):
    session.prompt("More.").save()
    script = (
        "from beacon.service import run_round; "
        "run_round(on_progress=lambda *_: input('reading\\n'))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline()
        assert failed_rounds() == []
        process.send_signal(signal.SIGKILL)
    assert "was killed" in failures()[0]
    sync()
    assert failures() == []


def test_an_old_transcript_that_cannot_be_read_is_named_until_it_is_read(home):
    old = ClaudeSession(home, "old").prompt("Long ago.").save().path
    text = old.read_text()
    old.write_text(text, "utf-16")
    os.utime(old, (1, 1))
    assert any(old.name in check.message for check in diagnose().checks if check.status == "fail")
    for runtime in (None, "codex", None):
        sync(runtime)
        (said,) = failures()
        assert old.name in said
    old.write_text(text)
    sync()
    assert failures() == []


def test_a_problem_in_another_folder_stands_until_its_file_is_gone(home, session):
    other = shutil.copytree(session.path.parents[1], home.path / "other")
    (broken,) = other.rglob("*.jsonl")
    broken.write_text(broken.read_text(), "utf-16")
    run_round([Target.of(runtime_named("claude"), other)])
    sync()
    assert str(broken) in failures()[0]
    broken.unlink()
    sync()
    assert failures() == []


def test_the_record_of_a_source_quotes_none_of_it(home, session, monkeypatch):
    def read(*_):
        raise sqlite3.OperationalError(f"Could not decode column 'data' with text '{WORD}'")

    monkeypatch.setattr(reader, "read", read)
    session.prompt("More.").save()
    assert sync().problems
    assert "Could not decode column" in failures()[0]
    assert files_holding(home.beacon_folder, WORD) == set()


def test_doctor_finds_for_itself_that_a_sync_could_record_nothing(home):
    shutil.rmtree(home.beacon_folder / "state")
    home.write(".beacon/endpoint/state", "")
    home.run("sync", code=1)
    said = [check.message for check in diagnose().checks if check.name == "sync"]
    assert said == [f"a sync cannot write in {home.beacon_folder}/state: Not a directory"]
