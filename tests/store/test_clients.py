"""A client that has the store open stops nothing, and loses nothing of its own."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.store import moving, reading
from beacon.store.stamp import Stamp
from tests.support import rules
from tests.support.claude import ClaudeSession
from tests.support.clients import VERSIONS, Client, ClientError
from tests.support.store import column, prompts, rows, sync
from tests.support.webhook import Webhook

every_version = pytest.mark.parametrize("version", VERSIONS)
either_mode = pytest.mark.parametrize("read_only", [True, False])


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("1").reply().save()
    sync()
    return session


def add(session, text):
    session.prompt(text).save()
    return sync()


def old_copies(home):
    return home.json("status")["old_copies"]


def assert_plain(home):
    assert [path.name for path in home.beacon_folder.glob("*beacon.*")] == ["beacon.duckdb"]
    assert not home.store.is_symlink()


@every_version
@either_mode
def test_a_client_keeps_its_view_and_costs_one_copy(home, session, version, read_only):
    epoch = Stamp.load().epoch
    with Client(home.store, read_only=read_only, version=version) as client:
        add(session, "2")
        moved_to = home.store.readlink()
        add(session, "3")
        assert (client.prompts(), prompts()) == (["1"], ["1", "2", "3"])
        assert (home.store.readlink(), moved_to.is_absolute()) == (moved_to, False)
        (old,) = old_copies(home)
        assert (old["pid"], old["kept_because"]) == (client.pid, None)
        assert f"held open by process {client.pid}" in home.run("status").stdout
        with Client(home.store, read_only=read_only, version=version) as later:
            add(session, "4")
            assert later.prompts() == ["1", "2", "3"]
        modes = {path.stat().st_mode & 0o777 for path in home.beacon_folder.rglob("*")}
        assert modes == {0o600, 0o700}
    assert sync().reports[0].sessions_changed == 0
    assert_plain(home)
    assert (Stamp.load().epoch, prompts()) == (epoch, ["1", "2", "3", "4"])


@every_version
@either_mode
@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_syncs_succeed_and_deliver_their_alerts(home, session, version, read_only, count):
    rules.install(home, "upload", rules.UPLOAD)
    with Webhook() as hook, Client(home.store, read_only=read_only, version=version) as client:
        home.configure(hook.sink())
        for number in range(1, count + 1):
            session.command(f"upload part-{number}").save()
            if not read_only:
                client.run(f"CREATE OR REPLACE TABLE mine AS SELECT {number} AS n")
                client.run("CHECKPOINT" if number % 2 else "SELECT 1")
            assert home.run("sync").stderr == ""
            assert len(hook.alerts) == number
        assert len(old_copies(home)) == 1
    assert column("SELECT count(*) FROM alerts WHERE rule_id = 'upload'") == [count]


def test_readers_carry_on_while_a_client_can_write(home, session):
    for command in (
        ("query", "FROM sessions"),
        ("query", "--snapshot", "snapshot.duckdb"),
        ("backup", "backup.duckdb"),
    ):
        with Client(home.store):
            assert home.run(*command).stderr == ""
    with Client(home.store):
        assert home.json("status")["runtimes"][0]["sessions"] == 1


def test_readers_make_no_copy_for_a_client_that_only_reads(home, session):
    with Client(home.store, read_only=True):
        assert prompts() == ["1"]
        sync()
        assert_plain(home)


@pytest.mark.parametrize("moved_by", [None, ("sync",), ("query", "SELECT 1")])
def test_an_idle_sync_stays_idle(home, session, moved_by):
    with Client(home.store) as client:
        if moved_by:
            if moved_by == ("sync",):
                session.prompt("2").save()
            home.run(*moved_by)
            client.run("CREATE TABLE mine AS SELECT 1")
        idle = home.run("sync", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +(\w+)", idle.stderr))
    assert ("msgspec" in loaded, "_duckdb" in loaded) == (True, False)


def test_a_notebook_that_connects_again_sees_the_new_rows(home, session):
    with Client(home.store) as client:
        add(session, "2")
        client.connect_again()
        assert client.prompts() == ["1", "2"]


def test_a_notebook_that_also_calls_beacon_keeps_its_lock(home, session):
    with duckdb.connect(home.store) as notebook:
        assert prompts() == ["1"]
        add(session, "2")
        home.run("sync")
        notebook.execute("CREATE TABLE mine AS SELECT 1")
        assert old_copies(home)[0]["pid"]
    sync()
    assert old_copies(home)[0]["kept_because"] == "own_tables"


def test_a_suspended_query_holds_up_nobody(home, session):
    script = (
        "import os, signal; from beacon.store.locks import reading_as_client\n"
        "with reading_as_client() as database:\n"
        # Closing a second connection costs the process the lock that DuckDB took for the first.
        "    with reading_as_client(): pass\n"
        "    print(flush=True); os.kill(os.getpid(), signal.SIGSTOP)\n"
        "    print(database.value('SELECT sum(prompts) FROM sessions'))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as query:
        try:
            query.stdout.readline()
            add(session, "2")
            assert prompts() == ["1", "2"]
        finally:
            query.send_signal(signal.SIGCONT)
        assert query.stdout.read() == b"1\n"
    sync()
    assert_plain(home)


def test_a_client_that_leaves_within_a_moment_costs_no_copy(home, session, monkeypatch):
    with Client(home.store) as client:
        clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: client.close())
        monkeypatch.setattr(moving, "time", clock)
        add(session, "2")
    assert_plain(home)


@every_version
@pytest.mark.parametrize("ending", ["close", "kill"])
@pytest.mark.parametrize("is_a_link", [False, True])
def test_tables_written_after_the_move_are_kept(home, session, version, ending, is_a_link):
    with Client(home.store, read_only=True) as first:
        if is_a_link:
            add(session, "2")
        else:
            first.close()
        client = Client(home.store, version=version)
        client.run("CREATE TABLE mine AS SELECT 'before' AS text")
        add(session, "3")
        for text in ("after", "later", "last"):
            client.run(f"CHECKPOINT; INSERT INTO mine VALUES ('{text}')")
            sync()
        getattr(client, ending)()
    sync()
    (old,) = old_copies(home)
    assert (old["kept_because"], old["held_by"]) == ("own_tables", None)
    assert f"{old['path']} (" in home.run("status").stdout
    assert rows("FROM mine") == [("before",)]
    with Client(shutil.move(old["path"], "mine.duckdb"), version=version) as taken:
        assert taken.run("FROM mine") == [["before"], ["after"], ["later"], ["last"]]
    sync()
    assert_plain(home)


@pytest.mark.parametrize(
    ("sql", "is_kept"),
    [
        ("CREATE VIEW mine AS FROM sessions", True),
        ("CREATE MACRO twice(n) AS 2 * n", True),
        ('CREATE SCHEMA "my ""own"""; CREATE TABLE "my ""own""".events (n INT)', True),
        ("UPDATE earlier SET n = 2", True),
        ("CHECKPOINT", False),
        ("CREATE TEMP TABLE scratch AS SELECT 1", False),
        ("DELETE FROM events; DROP TABLE internal.store", False),
    ],
)
def test_only_what_the_store_lacks_keeps_a_copy(home, session, sql, is_kept):
    with Client(home.store) as client:
        client.run("CREATE TABLE earlier AS SELECT 1 AS n, [{'a': 'b'}] AS nested")
        add(session, "2")
        client.run(sql)
    sync()
    assert [old["kept_because"] for old in old_copies(home)] == ["own_tables"] * is_kept
    assert (prompts(), column("SELECT n FROM earlier")) == (["1", "2"], [1])


def test_a_later_client_never_replays_the_log_of_an_earlier_one(home, session):
    with Client(home.store) as earlier:
        add(session, "2")
        earlier.run("DELETE FROM events")
        with Client(home.store) as newest:
            assert newest.prompts() == ["1", "2"]
        with pytest.raises(ClientError, match="WAL does not match"):
            Client(home.store, version="1.4")
        sync()
        with Client(home.store, version="1.4") as older:
            assert older.prompts() == ["1", "2"]


@every_version
def test_what_a_killed_client_wrote_to_a_linked_store_is_in_it(home, session, version):
    with Client(home.store, read_only=True):
        add(session, "2")
        client = Client(home.store, version=version)
        client.run("CREATE TABLE mine AS SELECT 7")
        client.kill()
        assert rows("FROM mine") == [(7,)]
        add(session, "3")
    sync()
    assert_plain(home)
    assert rows("FROM mine") == [(7,)]


def test_a_copy_is_discarded_if_the_client_wrote_meanwhile(home, session, monkeypatch):
    def copy_while_it_writes(old, new):
        has_log = copy(old, new)
        if writes:
            client.run(f"INSERT INTO mine VALUES ({writes.pop()}); CHECKPOINT")
        return has_log

    copy = moving._copy
    monkeypatch.setattr(moving, "_copy", copy_while_it_writes)
    monkeypatch.setattr(moving, "_TIMEOUT_SECONDS", 0)
    with Client(home.store) as client:
        client.run("CREATE TABLE mine (n INT)")
        writes = [1, 2, 3, 4]
        with pytest.raises(BeaconError, match=f"process {client.pid} .* wrote to it during every"):
            add(session, "2")
        assert not home.store.is_symlink()
        sync()
        assert (prompts(), column("SELECT count(*) FROM mine")) == (["1", "2"], [4])


def test_a_copy_that_is_no_longer_a_store_is_not_adopted(home, session, monkeypatch):
    monkeypatch.setattr(moving, "_TIMEOUT_SECONDS", 0)
    with Client(home.store) as client:
        client.run("ALTER TABLE internal.store RENAME TO renamed")
        with pytest.raises(BeaconError, match="a copy does not open"):
            add(session, "2")
        assert not home.store.is_symlink()
        client.run("ALTER TABLE internal.renamed RENAME TO store")
        sync()
    assert prompts() == ["1", "2"]


def test_a_client_that_connects_just_after_the_move_causes_another(home, session, monkeypatch):
    def move_and_connect():
        move()
        if len(clients) < 2:
            clients.append(Client(home.store))

    move, clients = moving._move, [Client(home.store)]
    monkeypatch.setattr(moving, "_move", move_and_connect)
    add(session, "2")
    assert {old["pid"] for old in old_copies(home)} == {client.pid for client in clients}
    for client in clients:
        client.close()
    assert prompts() == ["1", "2"]


def test_processes_that_meet_the_same_client_make_one_copy(home, session):
    session.prompt("2").save()
    with Client(home.store):
        commands = [("sync",), ("status",), ("query", "SELECT 1"), ("sync",)]
        started = [home.start(*command, stdout=subprocess.DEVNULL) for command in commands]
        assert [process.wait() for process in started] == [0] * 4
        assert len(list(home.beacon_folder.glob("*.copies/*"))) == 2
    with reading() as database:
        assert database.value("SELECT prompts FROM sessions") == 2


def test_the_last_commits_of_a_crash_are_in_the_copy(home, session):
    crashed = Client(home.store)
    crashed.run("INSERT INTO internal.imported VALUES ('only in the log')")
    crashed.kill()
    assert Path(f"{home.store}.wal").exists()
    with Client(home.store, read_only=True):
        add(session, "2")
    assert "only in the log" in column("FROM internal.imported")
