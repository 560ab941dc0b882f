"""`beacon query`."""

import csv
import io
import json
import os
import re
import signal
import subprocess

import duckdb
import psutil
import pytest

from beacon.core.errors import BeaconError
from beacon.store.queries import user_sql
from tests.support.claude import ClaudeSession
from tests.support.store import prompts, sync
from tests.support.waiting import eventually

TOKENS = "input_tokens output_tokens cache_read_tokens cache_write_tokens"
EVENTS = f"""event_id fact_id revision timestamp host action category fidelity harness
    collection_method session_id directory branch model prompt_text message_text tool_name command
    exit_code output file_path file_operation source_harness source_session_id {TOKENS}"""
PUBLIC = {
    "events": EVENTS,
    "facts": EVENTS,
    "sessions": f"""harness session_id title directory branch started_at updated_at
        parent_session_id relation prompts commands failed_commands file_changes {TOKENS} cost_usd
        source_present""",
    "handoffs": """source_harness source_session_id target_harness target_session_id linked_at
        collection_methods verified""",
    "usage": f"timestamp harness session_id model {TOKENS} cost_usd project branch host user",
    "chains": f"""root_harness root_session_id title project hops runtimes started_at updated_at
        {TOKENS} cost_usd unpriced_tokens""",
    "chain_sessions": "root_harness root_session_id harness session_id",
    "lineage": "root_harness root_session_id harness session_id depth path",
    "alerts": "alert_id timestamp rule_id severity harness session_id reason event_ids",
    "ancestors(id)": "harness session_id depth",
    "descendants(id)": "harness session_id depth",
}


@pytest.fixture
def stored(home):
    ClaudeSession(home).prompt("one").save()
    sync()


def test_the_schema_describes_every_public_column(home):
    home.run("query", "--schema", "--output", "schema.csv")
    described = list(csv.DictReader(io.StringIO((home.path / "schema.csv").read_text())))
    assert all(row["description"] and row["type"] for row in described)
    assert {row["table"] for row in described} == PUBLIC.keys()
    for table, columns in PUBLIC.items():
        assert {row["column"] for row in described if row["table"] == table} >= {*columns.split()}
    assert re.search(r"source_present +BOOLEAN +the runtime", home.run("query", "--schema").stdout)


def test_each_format_gives_the_same_rows(home):
    sql = "from (values ('é, \"x\"', 1), (null, 22)) as t(name, n); -- a comment"
    objects = [{"name": 'é, "x"', "n": 1}, {"name": None, "n": 22}]
    assert home.query(sql) == objects
    lines = home.run("query", "-", "--format", "jsonl", input=f"\ufeff{sql}").stdout.splitlines()
    assert list(map(json.loads, lines)) == objects
    assert home.run("query", sql, "--format", "csv").stdout == 'name,n\n"é, ""x""",1\n,22\n'
    assert home.run("query", sql).stdout == 'name     n\né, "x"   1\n        22\n'
    home.run("query", sql, "--output", "rows.parquet")
    assert duckdb.connect().execute("from 'rows.parquet'").fetchall() == [('é, "x"', 1), (None, 22)]


def test_before_any_sync_the_tables_are_empty(home):
    assert home.query("from sessions") == []
    assert not home.beacon_folder.exists()


def test_text_that_starts_like_a_formula_stays_text_in_csv(home):
    cells = """'=1+1' as "=name", '+1', '-1', '@x', ' =1', chr(9) || 'x', chr(13) || '=1',
        chr(27) || '[0m=1', '=1'::blob, -1"""
    header, row = csv.reader(
        io.StringIO(home.run("query", f"select {cells}", "--format=csv").stdout)
    )
    assert header[0] == "'=name"
    assert row == ["'=1+1", "'+1", "'-1", "'@x", "' =1", "'\tx", "'=1", "'=1", "'=1", "-1"]


def test_unusual_types_give_valid_json(home):
    values = {
        "'nan'::double": None,
        "['inf'::double, 1.5]": [None, 1.5],
        "1.25": 1.25,
        "12345678901234567890123::decimal(30, 0)": 12345678901234567890123,
        "170141183460469231731687303715884105727": 2**127 - 1,
        r"'a\x00'::blob": r"a\x00",
        "date '2026-01-02'": "2026-01-02",
        "timestamp '2026-01-02 03:04:05'": "2026-01-02T03:04:05Z",
        "timestamptz '2026-01-02 03:04:05+02'": "2026-01-02T01:04:05Z",
        "map {date '2026-01-02': {a: true}}": {"2026-01-02": {"a": True}},
    }
    (row,) = home.query("select " + ", ".join(f"{value} as same" for value in values))
    assert list(row.values()) == list(values.values())


@pytest.mark.usefixtures("stored")
def test_every_kind_of_query_is_answered():
    pivot = user_sql.query("/* é */ pivot (select harness from sessions) on harness using count(*)")
    assert pivot == (["claude_code"], [(1,)])
    for sql in ("describe sessions", "summarize facts", "show tables", "explain from lineage"):
        assert user_sql.query(sql).rows


@pytest.mark.usefixtures("stored")
def test_a_query_changes_nothing(home):
    before = home.store.read_bytes()
    for sql in (
        "delete from events",
        "select 1; drop table lineage",
        "explain analyze delete from events",
        "copy events to 'out.csv'",
        "copy (pivot events on action using count(*) group by host) to 'out.csv'",
        "attach 'out.duckdb'",
        "",
    ):
        with pytest.raises(BeaconError, match=r"changes nothing|read-only"):
            user_sql.query(sql)
    assert home.store.read_bytes() == before
    assert not list(home.path.glob("out.*"))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["selec 1"], "syntax error"),
        (["select titel from sessions"], '"title"'),
        (["select interval 2000000000 months"], "::VARCHAR"),
        (["select '\udcff'"], "not UTF-8"),
        (["select 1", "--output", "no/such.csv"], "cannot write no/such.csv"),
        (["--snapshot", "no/such.duckdb"], "cannot write no/such.duckdb"),
        ([], "Give one of"),
    ],
)
def test_a_mistake_gets_one_message(home, args, words):
    done = home.run("query", *args, code=1)
    assert words in done.stderr
    assert done.stdout == ""


@pytest.mark.usefixtures("stored")
def test_output_replaces_nothing_but_a_file_and_only_on_success(home):
    os.mkfifo("pipe")
    home.run("query", "select 1", "--output", "pipe", code=1)
    assert (home.path / "pipe").is_fifo()
    (home.path / "store").symlink_to(home.store)
    home.run("query", "select 1", "--output", "store", code=1)
    assert prompts() == ["one"]
    kept = home.write("kept.csv", "old")
    (home.path / "link.csv").symlink_to(kept)
    home.run("query", "select error('no')", "--output", "link.csv", code=1)
    assert kept.read_text() == "old"
    home.run("query", "select 1 as n", "--output", "link.csv")
    assert kept.read_text() == "n\n1\n"


def test_a_reader_that_stops_early_gets_no_complaint():
    done = subprocess.run(
        "beacon query 'from range(50000)' --format csv | head -1", shell=True, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"range\n", b"")


def test_ctrl_c_ends_a_long_query_quietly(home):
    with home.start(
        "query",
        "select sum(hash(range)) from range(1e13::bigint)",
        stderr=subprocess.PIPE,
        fork=False,
    ) as process:
        try:
            eventually(lambda: psutil.Process(process.pid).cpu_times().user > 1.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[1].strip() == b""
            assert process.returncode == -signal.SIGINT
        finally:
            process.kill()
