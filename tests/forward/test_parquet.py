"""Machines forward to one folder, which then answers as one store would."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from beacon.core.config.settings import Config
from beacon.core.errors import BeaconError
from beacon.core.fs import spool
from beacon.forward.fleet import upload
from beacon.forward.fleet.compaction import compact
from beacon.forward.fleet.locations import Folder, open_location
from beacon.forward.fleet.views import query_fleet
from beacon.service import run_round
from beacon.store.queries import user_sql
from beacon.store.writer import Writer
from tests.support.claude import ClaudeSession
from tests.support.home import Home
from tests.support.server import log_request
from tests.support.transcript import marker


def forwarding(home, lake, more=""):
    home.configure(f'[[forward]]\ntype = "parquet"\nlocation = "{lake}"\n{more}')
    return home


def work(home, name, source=None):
    start = datetime(2026, 6, 1, tzinfo=UTC) + timedelta(minutes=ord(name))
    text = f"Plan the picnic {marker('claude', source) if source else ''}"
    return ClaudeSession(home, name, start=start).prompt(text)


def send(home):
    home.run("sync")
    home.run("forward", "run")


def answers(lake, *questions):
    def put(opened):
        with opened() as database:
            return [database.run(question) for question in questions]

    return query_fleet(str(lake), put)


def test_rows_are_filed_by_table_machine_and_day_without_their_text(home, tmp_path):
    work(forwarding(home, tmp_path / "lake"), "b", "a").save()
    send(home)
    home.run("forward", "test")
    files = [path for path in (tmp_path / "lake").rglob("*") if path.is_file()]
    assert {path.parts[-4] for path in files} == {"events", "sessions", "links", "alerts"}
    for path in files:
        rows = duckdb.sql(f"from read_parquet('{path}', hive_partitioning = false)")
        assert "picnic" not in str(rows.fetchall())
        assert not {"UUID", "JSON"} & set(map(str, rows.types))
        ((store, day, host),) = (
            rows.select("store_id, written_at::date, host").distinct().fetchall()
        )
        assert path.parts[-3:-1] == (f"machine={store}", f"day={day}")
        assert [{"host": host}] == home.query("select distinct host from facts")


def test_a_chain_across_machines_reads_as_in_one_store(home, tmp_path):
    lake = tmp_path / "the team's [lake]"
    raised = []
    for name, source in (("a", None), ("b", "a"), ("c", "b")):
        machine = forwarding(Home(tmp_path / name), lake, 'retention = "full"')
        work(machine, name, source).save()
        work(home, name, source).save()
        send(machine)
        raised += machine.query("from alerts") if source else []
    home.run("sync")
    names = ("sessions", "handoffs", "lineage", "ancestors('c')", "descendants('a')")
    questions = [f"select columns(lambda c: c <> 'host') from {n} order by all" for n in names]
    assert answers(lake, *questions) == [user_sql.query(each).rows for each in questions]
    per_machine = "revision, chain_cost_usd, source_read_secret"
    assert answers(lake, f"select * exclude ({per_machine}) from facts order by all") == [
        user_sql.query(
            f"select * exclude ({per_machine}, digest, reader_version, origin) "
            "from facts order by all"
        ).rows
    ]
    (alerts,) = answers(lake, "select alert_id::varchar from alerts order by all")
    assert alerts == sorted((alert["alert_id"],) for alert in raised) != []
    sql = "select path from lineage where depth = 2 and host is not null"
    done = home.run("query", "--from", lake, sql, "--format", "json")
    assert json.loads(done.stdout) == [{"path": ["a", "b", "c"]}]
    assert "one SELECT" in home.run("query", "--from", lake, "drop view facts", code=1).stderr


def test_the_newest_row_counts_once_before_during_and_after_compaction(home, tmp_path):
    lake = tmp_path / "lake"
    session = work(forwarding(home, lake), "b", "a")
    session.save()
    send(home)
    session.prompt("And the drinks").save()
    work(home, "a").save()
    send(home)
    questions = [f"from {n} order by all" for n in ("facts", "sessions", "handoffs", "lineage")]
    before = answers(lake, *questions)
    assert len(before[0]) == len(user_sql.query("from facts").rows)
    assert answers(lake, "select prompts from sessions order by session_id") == [[(1,), (2,)]]
    assert compact(str(lake)).files_merged == 0

    for day in list(lake.glob("v1/*/*/day=*")):
        for file in list(day.iterdir()):
            shutil.copy(file, day / f"0-again-{file.name}")
        day.rename(day.with_name("day=2020-01-01"))
    assert answers(lake, *questions) == before

    summaries = []

    def interrupted(opened):
        summaries.append(compact(str(lake)))
        with opened() as database:
            return database.run(questions[0])

    assert query_fleet(str(lake), interrupted) == before[0]
    assert [summary.files_written for summary in summaries] == [4, 0]
    assert len(list(lake.rglob("*.parquet"))) == 4
    assert answers(lake, *questions) == before

    (day,) = lake.glob("v1/events/*/day=*")
    (day / "damaged.parquet").write_text("not Parquet")
    for reader in (compact, lambda place: answers(place, "from facts")):
        with pytest.raises(BeaconError, match=r"damaged\.parquet"):
            reader(str(lake))
    assert len(list(day.iterdir())) == 2


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("s3://bucket/team", "no credentials"),
        ("s3://me:hunter2@bucket", "must be a folder"),
        ("gs://bucket", "must be a folder"),
    ],
)
def test_a_location_that_cannot_be_used_says_why(location, words):
    with pytest.raises(BeaconError, match=words) as caught:
        open_location(location)
    assert "hunter2" not in str(caught.value)


def test_a_mistyped_folder_is_an_error_and_not_an_empty_fleet(home):
    assert "nowhere" in home.run("query", "--from", "nowhere", "from facts", code=1).stderr


def test_a_later_copy_counts_although_the_clock_was_set_back(home, tmp_path, monkeypatch):
    session = work(forwarding(home, tmp_path / "lake"), "a").save()
    run_round(forward_wait=60)
    monkeypatch.setattr(upload, "now", lambda: datetime.now(UTC) - timedelta(days=2))
    session.prompt("And more").save()
    run_round(forward_wait=60)
    assert answers(tmp_path / "lake", "SELECT prompts FROM sessions") == [[(2,)]]


def test_a_process_that_stops_waiting_for_a_destination_ends_cleanly(home, tmp_path):
    work(home, "a").save()
    run_round()
    forwarding(home, tmp_path / "lake")
    # The thread is in DuckDB nearly all the time, and the exit is slow enough to meet it there.
    script = """if True:
        import threading, time
        from concurrent.futures import ThreadPoolExecutor
        from beacon.forward.fleet import upload
        from beacon.service import run_round
        from beacon.store.connection import connect

        def busy(self, span, is_hurried):
            database = connect()
            for _ in range(30):
                database.run("SELECT sum(range) FROM range(1000000)")
                has_begun.set()
            with ThreadPoolExecutor() as pool:
                pool.submit(int)

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        has_begun, slow, upload.ParquetDestination.send = threading.Event(), Slow(), busy
        run_round(forward_wait=0)
        has_begun.wait()
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_files_follow_the_umask_though_a_sync_holds_the_store(home, tmp_path, monkeypatch):
    """Under `--watch`, one thread writes the files while another runs the next sync."""
    put = Folder.put

    def put_during_a_sync(*arguments):
        with Writer(Config()) as writer, writer.transaction():
            put(*arguments)

    monkeypatch.setattr(Folder, "put", put_during_a_sync)
    shared = tmp_path / "shared"
    work(forwarding(home, shared), "a").save()
    usual = os.umask(0o027)
    try:
        run_round(forward_wait=60)
    finally:
        os.umask(usual)
    modes = {(path.suffix, path.stat().st_mode & 0o777) for path in shared.rglob("*")}
    assert modes == {("", 0o750), (".parquet", 0o640)}


def test_a_sessions_host_does_not_depend_on_which_channel_came_last(home, tmp_path):
    work(forwarding(home, tmp_path / "lake"), "a").save()
    send(home)
    request = log_request("A late record.", session="a", service="claude-code")
    attributes = request["resourceLogs"][0]["resource"]["attributes"]
    attributes.append({"key": "host.name", "value": {"stringValue": "container"}})
    spool.put("otlp logs json", json.dumps(request).encode())
    send(home)
    here = os.uname().nodename
    questions = ("select distinct host from events", "select host from sessions")
    of_events, of_sessions = answers(tmp_path / "lake", *questions)
    assert set(of_events) == {(here,), ("container",)}
    assert of_sessions == [(here,)]
