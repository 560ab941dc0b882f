"""Ten million generated events from 200 hosts. It prints the times in docs/benchmarks.md."""

import time

import duckdb
import pytest

from beacon.store.sql import tables_sql, views_sql
from tests.fleet.lake import Lake

pytestmark = [pytest.mark.fleet, pytest.mark.usefixtures("servers")]

HOSTS, SESSIONS_EACH, EVENTS_EACH, CHAIN = 200, 100, 500, 4
SESSIONS = HOSTS * SESSIONS_EACH

# Session n is on host n % 200 and continues session n - 1, so every link crosses machines.
ONE_HOST = f"""
DELETE FROM events; DELETE FROM internal.sessions;
CREATE OR REPLACE TEMP TABLE numbers AS
SELECT range * {HOSTS} + getvariable('host') AS n FROM range({SESSIONS_EACH});
INSERT INTO internal.sessions BY NAME
SELECT 'claude_code' AS harness, md5(n::VARCHAR) AS session_id, true AS source_present,
    1 AS revision FROM numbers;
INSERT INTO events BY NAME
SELECT
    md5(n || '/' || i)::UUID AS event_id, event_id AS fact_id, n * {EVENTS_EACH} + i AS revision,
    TIMESTAMP '2020-01-01' + to_seconds(n + i) AS timestamp,
    'host-' || getvariable('host') AS host, 'claude_code' AS harness, 'poll' AS collection_method,
    md5(n::VARCHAR) AS session_id, i AS position, 0 AS digest,
    CASE WHEN i = 0 AND n % {CHAIN} > 0 THEN 'session.handoff'
        ELSE ['prompt.submitted', 'command.executed', 'file.modified'][i % 3 + 1] END AS action,
    split_part(action, '.', 1) AS category,
    if(action = 'session.handoff', harness, NULL) AS source_harness,
    if(action = 'session.handoff', md5((n - 1)::VARCHAR), NULL) AS source_session_id
FROM numbers, range({EVENTS_EACH}) AS steps(i)
"""
STAMP = "'host-' || getvariable('host') AS host, 1::BIGINT AS revision"
FILES = {
    "events": """SELECT * EXCLUDE (digest) REPLACE (event_id::VARCHAR AS event_id,
        fact_id::VARCHAR AS fact_id, attributes::VARCHAR AS attributes) FROM events""",
    "sessions": f"SELECT *, {STAMP} FROM sessions",
    "links": f"SELECT *, {STAMP} FROM handoffs",
}
CHAINS = """SELECT depth, harness, session_id, prompts, commands
FROM lineage JOIN sessions USING (harness, session_id) ORDER BY root_session_id, depth"""
QUESTIONS = {
    "chains with their sessions": (CHAINS, SESSIONS),
    "facts by action": ("SELECT action, count(*) AS n FROM facts GROUP BY 1 ORDER BY 1", 4),
}


def generate(lake, file):
    database = duckdb.connect()
    database.execute(tables_sql() + views_sql())
    for host in range(HOSTS):
        database.execute(f"SET VARIABLE host = {host}; {ONE_HOST}")
        for table, rows in FILES.items():
            stamped = f"SELECT *, 'm{host}' AS store_id, TIMESTAMP '2020-01-02' AS written_at"
            database.sql(f"{stamped} FROM ({rows})").write_parquet(str(file), compression="zstd")
            # One machine in twenty sends everything twice.
            for name in ["first", "again"] if host % 20 == 0 else ["first"]:
                lake.objects.put(f"v1/{table}/machine=m{host}/day=2020-01-02/{name}.parquet", file)


def timed(label, work, *args):
    start = time.monotonic()
    answer = work(*args)
    print(f"{label}: {time.monotonic() - start:.1f} s")
    return answer


def test_ten_million_events_from_200_hosts_get_the_same_answers_from_both_engines(home, tmp_path):
    lake = Lake(home, "scale")
    timed("generate", generate, lake, tmp_path / "part.parquet")
    lake.init()
    answers = {}
    for label, (sql, rows) in QUESTIONS.items():
        answers[label] = timed(f"{label}, Trino", lake.on_trino, sql)
        assert len(answers[label]) == rows
    assert sum(row["n"] for row in answers["facts by action"]) == 10_000_000
    for label, (sql, _) in QUESTIONS.items():
        assert timed(f"{label}, DuckDB", lake.in_duckdb, sql) == answers[label]
    before = len(lake.files())
    timed("compact", lake.compact)
    assert len(lake.files()) < before
    for label, (sql, _) in QUESTIONS.items():
        assert timed(f"{label}, Trino, compacted", lake.on_trino, sql) == answers[label]
