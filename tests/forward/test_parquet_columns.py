"""What the Parquet destination writes: costs, stripped text, and rows that have gathered."""

import json
import signal
import subprocess
import sys

import duckdb
import pytest
from msgspec.structs import asdict

from beacon.core.fs import spool
from beacon.forward.fleet import merging
from beacon.forward.fleet.compaction import compact
from beacon.forward.strip_text import strip_text
from beacon.store import reading
from beacon.store.change_feed import changes_between
from tests.forward.test_parquet import forwarding, send, work
from tests.store.test_recorded_costs import leave, session, spend
from tests.support.claude import ClaudeSession
from tests.support.server import log_request, serving
from tests.support.waiting import eventually


def written(lake, table, columns="*"):
    """Every row of a table's files, oldest first."""
    files = [str(path) for path in lake.glob(f"v1/{table}/*/*/*.parquet")]
    sql = f"""SELECT {columns}
        FROM read_parquet($files, hive_partitioning = false, union_by_name = true)
        ORDER BY written_at, revision"""
    with duckdb.connect() as connection:
        return connection.sql(sql, params={"files": files}).to_dicts() if files else []


def costs(lake):
    return [tuple(row.values()) for row in written(lake, "costs", "cost_usd, cost_source")]


def test_a_call_gets_a_new_row_only_when_its_cost_changes(home, tmp_path):
    lake = tmp_path / "lake"
    forwarding(home, lake)
    ClaudeSession(home, "other").prompt("Go.").reply(input=1000, output=0).save()
    unpriced = spend(session(home), 10).save()
    send(home)
    assert set(costs(lake)) == {(0.003, "list"), (None, None)}
    assert list(written(lake, "costs")[0]) == [
        *("event_id", "cost_usd", "cost_source", "host", "store_id", "revision", "written_at")
    ]
    leave(unpriced, 10, 0.04).save()
    send(home)
    assert costs(lake)[2:] == [(pytest.approx(0.04), "runtime")]
    spend(unpriced, 5).save()
    send(home)
    assert costs(lake)[3:] == [(None, None)]

    forwarding(home, lake, '[prices."claude-sonnet-4-5"]\ninput = 7.0\noutput = 1.0')
    send(home)
    assert costs(lake)[4:] == [(0.007, "config")]
    assert written(lake, "sessions", "session_id, cost_usd")[-1] == {
        "session_id": "other",
        "cost_usd": 0.007,
    }
    files = set(lake.rglob("*"))
    send(home)
    assert set(lake.rglob("*")) == files


@pytest.mark.parametrize("content", [None, b"", b"not Parquet"])
def test_without_a_record_of_the_costs_all_are_sent(home, tmp_path, content):
    """The release kept no such record, and sent no costs."""
    lake = tmp_path / "lake"
    work(forwarding(home, lake), "a").reply().save()
    send(home)
    (record,) = home.beacon_folder.rglob("*.costs")
    record.unlink() if content is None else record.write_bytes(content)
    work(home, "b").save()
    send(home)
    first, again = costs(lake)
    assert first == again


def test_pulled_and_filtered_rows_are_in_no_table(home, tmp_path):
    for name in ("a", "b", "c"):
        ClaudeSession(home, name, branch=name).prompt("Go.").reply().save()
    home.run("sync")
    with duckdb.connect(home.beacon_folder / "beacon.duckdb") as store:
        for table in ("events", "internal.sessions"):
            store.execute(f"UPDATE {table} SET origin = 'elsewhere' WHERE session_id = 'b'")
    lake = tmp_path / "lake"
    forwarding(home, lake, """filter = 'e.session.id != "c"'""").run("forward", "run")
    events = written(lake, "events")
    assert "origin" not in events[0]
    assert {row["session_id"] for row in events + written(lake, "sessions")} == {"a"}
    assert [row["event_id"] for row in written(lake, "costs")] == [
        row["event_id"] for row in events if row["action"] == "token.usage"
    ]


@pytest.mark.parametrize("retention", ["metadata", "full"])
def test_the_files_hold_what_the_other_destinations_are_given(home, tmp_path, retention):
    lake = tmp_path / "lake"
    busy = work(forwarding(home, lake, f'retention = "{retention}"'), "b", "a")
    for command in ("/bin/ls picnic", "KEY=picnic ls", "'picnic'", " é\u00a0picnic", "a/", ""):
        busy.command(command, "picnic")
    busy.think("picnic").edit("/a", "picnic", "picnics").mcp("s", "t", {"picnic": 1}).reply().save()
    request = log_request("A picnic.")
    request["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]["attributes"] += [
        {"key": "note", "value": {"stringValue": "picnic"}},
        {"key": "size", "value": {"doubleValue": 1.5}},
    ]
    spool.put("otlp logs json", json.dumps(request).encode())
    home.run("sync")
    home.run("alerts", "ack", home.query("FROM alerts")[0]["alert_id"], "--note", "picnic")
    send(home)
    with reading() as database:
        changes = changes_between(database, 0, database.revision, None)
    if retention == "metadata":
        strip_text(changes)
    newest = {row["event_id"]: row for row in written(lake, "events")}
    assert len(newest) == len(changes.events)
    for each in changes.events:
        row, wanted = newest[each.event.event_id], asdict(each.event)
        row["attributes"] = row["attributes"] and json.loads(row["attributes"])
        assert {name: row[name] for name in wanted} == wanted
    for table, rows in (("sessions", changes.sessions), ("alerts", changes.alerts)):
        assert rows[-1].items() <= written(lake, table)[-1].items()
    everything = str([written(lake, table.name) for table in lake.glob("v1/*")])
    assert ("picnic" in everything) == (retention == "full")


def test_compaction_keeps_each_newest_row_and_unknown_columns_over_many_pages(
    home, tmp_path, monkeypatch
):
    lake = tmp_path / "lake"
    long = work(forwarding(home, lake, 'retention = "full"'), "a")
    for number in range(40):
        long.prompt(f"Step {number} " * 50)
    long.save()
    send(home)
    (day,) = lake.glob("v1/events/*/day=*")
    duckdb.sql(
        f"""COPY (
            SELECT * REPLACE (written_at + INTERVAL 1 HOUR AS written_at), 'new' AS later_column
            FROM read_parquet('{day}/*', hive_partitioning = false) WHERE revision % 3 = 0
        ) TO '{tmp_path}/later.parquet'"""
    )
    (tmp_path / "later.parquet").rename(day / "later.parquet")
    day.rename(day.with_name("day=2020-01-01"))
    newest = {row["event_id"]: row for row in written(lake, "events")}
    monkeypatch.setattr(merging, "PAGE_BYTES", 5000)
    assert compact(str(lake)).files_written == 1
    assert written(lake, "events") == sorted(
        newest.values(), key=lambda row: (row["written_at"], row["revision"])
    )


def prompts(lake):
    return sum(row["action"] == "prompt.submitted" for row in written(lake, "events", "action"))


def add_and_wait(home, growing, count):
    growing.prompt(f"Prompt {count}").save()
    sql = "SELECT count(*) AS n FROM events WHERE action = 'prompt.submitted'"
    eventually(lambda: home.query(sql) == [{"n": count}])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_watching_sync_gathers_rows_and_no_stop_loses_them(home, tmp_path, stop):
    lake = tmp_path / "lake"
    growing = work(forwarding(home, lake), "a").save()
    with home.start("sync", "--watch", stderr=subprocess.PIPE) as process:
        try:
            eventually(lambda: list(home.beacon_folder.rglob("*.costs")))
            add_and_wait(home, growing, 2)
            add_and_wait(home, growing, 3)
            assert prompts(lake) == 1
            process.send_signal(stop)
            assert process.wait(30) == (130 if stop == signal.SIGINT else -stop)
        finally:
            process.kill()
    if stop == signal.SIGKILL:
        send(home)
    assert prompts(lake) == 3
    assert len(list(lake.glob("v1/events/*/*/*"))) == 2


def test_a_server_writes_what_has_gathered_when_it_stops(home, tmp_path):
    lake = tmp_path / "lake"
    growing = work(forwarding(home, lake), "a").save()
    with serving(home, sync=True):
        eventually(lambda: list(home.beacon_folder.rglob("*.costs")))
        add_and_wait(home, growing, 2)
        assert prompts(lake) == 1
    assert prompts(lake) == 2


@pytest.mark.parametrize("limit", ["gather_rows = 1", 'gather_for = "2s"'])
def test_gathered_rows_are_written_at_a_size_or_an_age(home, tmp_path, limit):
    lake = tmp_path / "lake"
    growing = work(forwarding(home, lake, limit), "a").save()
    send(home)
    with serving(home, sync=True):
        for count in (2, 3):
            add_and_wait(home, growing, count)
            eventually(lambda count=count: prompts(lake) == count)


@pytest.mark.parametrize("limit", ["gather_rows = 0", 'gather_for = "soon"', "gather_for = 5"])
def test_a_wrong_limit_is_named(home, tmp_path, limit):
    forwarding(home, tmp_path / "lake", limit)
    assert limit.split()[0] in home.run("forward", "status", code=1).stderr


def test_only_a_sync_with_rows_for_parquet_imports_polars(home, tmp_path):
    def imports_polars():
        script = """if True:
            import sys, beacon.cli.hook, beacon.cli.sync, beacon.service
            assert beacon.service.run_round(forward_wait=60).warnings == []
            print("polars" in sys.modules)"""
        return subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"

    home.configure('[[forward]]\ntype = "jsonl"\npath = "log.jsonl"')
    work(home, "b", "a").reply().save()
    assert not imports_polars()
    forwarding(home, tmp_path / "lake")
    assert imports_polars()
    assert not imports_polars()
