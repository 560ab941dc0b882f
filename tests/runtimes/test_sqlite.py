"""Another program's database is read as it stands, and left as it was."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from beacon.runtimes.base import sqlite
from beacon.service import run_round
from tests.runtimes.reading import sql, sync
from tests.support.opencode import FIRST, change, lay

RENAME = f"UPDATE session SET title = 'Renamed' WHERE id = '{FIRST}'"
OWNER = """import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript(sys.argv[2])
print(flush=True)
sys.stdin.read()
database.close()"""


@contextmanager
def owner(database, script):
    """A process that has run `script`, and keeps the database open."""
    command = [sys.executable, "-c", OWNER, database, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def files(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def title():
    return sql(f"SELECT title FROM sessions WHERE session_id = '{FIRST}'")[0][0]


def test_a_database_whose_side_files_are_gone_gets_none(home):
    folder = lay(home.path).parent
    before = files(folder)
    sync()
    assert (title(), files(folder)) == ("Shop cart work", before)


def test_rows_that_are_only_in_a_live_log_are_read_and_left_there(home):
    database = lay(home.path)
    with owner(database, f"{RENAME}; BEGIN IMMEDIATE; DELETE FROM session"):
        before = files(database.parent)
        sync()
        assert (title(), files(database.parent)) == ("Renamed", before)


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")])
def test_a_log_that_was_left_behind_is_read_and_not_checkpointed(home, tmp_path, suffixes):
    database, live = lay(home.path), lay(tmp_path)
    with owner(live, RENAME):
        for suffix in suffixes:
            shutil.copyfile(f"{live}{suffix}", f"{database}{suffix}")
    before = files(database.parent)
    sync()
    assert (title(), files(database.parent)) == ("Renamed", before)


def test_a_brief_lock_is_waited_for(home):
    with owner(lay(home.path), f"PRAGMA locking_mode = EXCLUSIVE; {RENAME}") as process:
        threading.Timer(0.3, process.stdin.close).start()
        sync()
    assert title() == "Renamed"


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_lasting_lock_is_told_and_loses_nothing(home, monkeypatch, journal):
    monkeypatch.setattr(sqlite, "TIMEOUT_SECONDS", 0.1)
    database = lay(home.path)
    change(database, f"PRAGMA journal_mode = {journal}")
    sync()
    with owner(database, f"SELECT * FROM session; PRAGMA locking_mode = EXCLUSIVE; {RENAME}"):
        (problem,) = run_round().problems
    assert "opencode.db: it is locked" in problem
    sync()
    assert title() == "Renamed"


def test_a_write_during_an_unlocked_reading_has_it_done_again(home):
    database, seen = lay(home.path), []

    def look(tables):
        seen.append(tables.run("SELECT count(*) FROM session WHERE title = 'Renamed'"))
        if len(seen) == 1:
            with closing(sqlite3.connect(database, timeout=0)) as connection:
                connection.executescript(f"{RENAME}; CREATE TABLE more AS SELECT * FROM part")
        return seen[-1]

    assert sqlite.read_snapshot(str(database), look) == [(1,)]


def test_a_file_that_is_no_database_is_named_and_costs_no_other(home):
    lay(home.path)
    home.write(".local/share/kilo/kilo.db", "not a database, " * 100)
    (problem,) = run_round().problems
    assert "kilo.db: file is not a database" in problem
    assert title() == "Shop cart work"
