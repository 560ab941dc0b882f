"""Exports stream, and DuckDB writes the same bytes as `query_formats` would."""

import io
import os
import subprocess

import duckdb
import polars as pl
import pytest

from beacon.cli.query_export import export
from beacon.cli.query_formats import format_result
from beacon.store.queries import user_sql

FORMATS = ("json", "jsonl", "csv")
TYPES = [row[0] for row in duckdb.sql("DESCRIBE FROM test_all_types()").fetchall()]
CHARACTERS = "(SELECT chr(range::INTEGER) AS c FROM range(12544))"
QUERIES = [
    f"SELECT c, 'a' || c || 'b', c || '=1', ' ' || c || '-1', [c, NULL] FROM {CHARACTERS}",
    f"SELECT c FROM {CHARACTERS} UNION ALL VALUES (''), (NULL)",
    r"""SELECT unnest([e'\x1b[31m=red', '\u001B', e'\x011;', '😀', 'a,"b"', '{"a": 1}']), 1""",
    """SELECT x, -x, x::FLOAT FROM (
        SELECT (hash(range) % 100000 / 7) * pow(10, range % 60 - 30) AS x FROM range(3000)
        UNION ALL SELECT pow(10, range) FROM range(-20, 25)
        UNION ALL VALUES ('nan'::DOUBLE), ('inf'), ('-0.0'), (5e-324)
    )""",
    """SELECT x::DECIMAL(38, 20), -x::DECIMAL(18, 7), x::DECIMAL(12, 2), (x % 0.9)::DECIMAL(3, 3)
    FROM (SELECT range % 7 * pow(10, range % 19 - 12) AS x FROM range(200))""",
    """SELECT t, t::TIMESTAMPTZ, t::DATE, t::TIME, t::TIMESTAMP_MS, [t], t - '2026-01-01'::TIMESTAMP
    FROM unnest([
        '2026-01-02 03:04:05', '2026-01-02 03:04:05.12', '1969-12-31 23:59:59.000001',
        '0987-01-01', '1500-03-01', NULL
    ]::TIMESTAMP[]) AS _(t)""",
    "SELECT 'infinity'::TIMESTAMP, '-infinity'::DATE, 'infinity'::TIMESTAMPTZ, ['infinity'::DATE]",
    """SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS A, NULL AS "=b", 5 AS "it's, ""so""\", 6 AS c1""",
    "SELECT [[1.5, NULL], [], NULL], ['nan'::DOUBLE], {'a': [md5('a')::UUID]}, '[1]'::JSON, [[]]",
    "SELECT [md5('a')::UUID], [{'a': 1}, NULL], ['{}'::JSON], [true], []::VARCHAR[]",
    "SELECT 1 AS a WHERE false",
    "SELECT range FROM range(300000) ORDER BY hash(range) -- a comment",
    "DESCRIBE events",
    "SHOW TABLES",
    "EXPLAIN SELECT 1",
    "PIVOT (VALUES (1, 2), (3, 4)) AS t(a, b) ON a USING sum(b);",
    *(f'SELECT "{name}" FROM test_all_types()' for name in TYPES),
]


def test_every_kind_of_value_is_written_as_python_would_write_it(home):
    with user_sql.open_for_query("SELECT 1") as database:
        for sql in QUERIES:
            for name in FORMATS:
                try:
                    wanted = "".join(format_result(user_sql.fetch(database, sql), name))
                except (OverflowError, ValueError, duckdb.Error) as error:
                    with pytest.raises(type(error)):
                        list(export(database, sql, name))
                    assert "test_all_types" in sql
                    continue
                found = b"".join(export(database, sql, name)).decode()
                assert found.split("\n") == wanted.split("\n"), (sql, name)


@pytest.mark.parametrize("name", FORMATS)
def test_rows_arrive_before_the_query_ends_and_a_closed_pipe_is_quiet(home, name):
    endless = "SELECT range AS n FROM range(1000000000000)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with home.start("query", endless, "--format", name, **pipes) as process:
        try:
            assert b"1000" in process.stdout.read(100_000)
            process.stdout.close()
            assert process.stderr.read() == b""
            assert process.wait(60) == 1
        finally:
            process.kill()


@pytest.mark.parametrize("name", [*FORMATS, "parquet"])
def test_an_error_in_the_middle_is_reported_and_leaves_the_old_file(home, tmp_path, name):
    sql = "SELECT if(range < 2000000, range, error('a late failure')) FROM range(2000001)"
    (output := tmp_path / "out" / f"rows.{name}").parent.mkdir()
    output.write_text("before")
    assert "a late failure" in home.run("query", sql, "--output", output, code=1).stderr
    assert [path.read_text() for path in output.parent.iterdir()] == ["before"]
    piped = home.run("query", sql, "--format", name, code=1)
    assert "a late failure" in piped.stderr
    assert not piped.stdout.endswith("]\n")


def test_an_error_at_the_start_prints_no_header(home):
    assert home.run("query", "SELECT error('early')", "--format", "csv", code=1).stdout == ""


def test_parquet_goes_to_a_pipe(home):
    with home.start("query", "SELECT 7 AS n", "--format", "parquet", stdout=subprocess.PIPE) as run:
        assert pl.read_parquet(io.BytesIO(run.stdout.read())).to_dicts() == [{"n": 7}]
    assert run.returncode == 0


def test_parquet_does_not_go_to_a_terminal(home):
    controller, terminal = os.openpty()
    try:
        done = home.run("query", "SELECT 7", "--format", "parquet", stdout=terminal, code=1)
    finally:
        os.close(controller)
        os.close(terminal)
    assert "--output FILE" in done.stderr
