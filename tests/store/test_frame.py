"""`beacon.store.frame` returns a query's rows as a Polars frame."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import psutil
import pytest

from beacon.core.fs.layout import store_path
from beacon.store import BeaconError, frame
from tests.support.claude import ClaudeSession


def test_parameters_are_values_and_nothing_stays_open(home):
    text = "It's $name; DROP TABLE events"
    ClaudeSession(home, "a").prompt(text).save()
    home.run("sync")
    found = frame("SELECT session_id FROM facts WHERE prompt_text = $sql;", sql=text)
    assert found.to_dicts() == [{"session_id": "a"}]
    assert frame("FROM events").height == len(home.query("FROM events"))
    with pytest.raises(BeaconError) as kept:
        frame("SELECT error('no') FROM events")
    assert "no" in str(kept.value)
    assert str(store_path()) not in [file.path for file in psutil.Process().open_files()]


@pytest.mark.parametrize(
    ("sql", "kind", "value"),
    [
        ("md5('')::UUID", pl.String, "d41d8cd9-8f00-b204-e980-0998ecf8427e"),
        ("'[1]'::JSON", pl.String, "[1]"),
        ("sum(7)", pl.Int64, 7),
        ("1.50", pl.Decimal(3, 2), Decimal("1.50")),
        ("INTERVAL '1 month 2 seconds'", pl.Duration("us"), timedelta(days=30, seconds=2)),
        ("[[INTERVAL 1 DAY]]", pl.List(pl.List(pl.Duration("us"))), [[timedelta(days=1)]]),
        ("{'it''s': [sum(1)]}", pl.Struct({"it's": pl.List(pl.Int64)}), {"it's": [1]}),
        ("MAP {'a': INTERVAL 1 DAY}", pl.Map(pl.String, pl.Duration("us")), {"a": timedelta(1)}),
        ("TIMESTAMP '2026-06-01'", pl.Datetime("us"), datetime(2026, 6, 1)),
        ("TIMESTAMPTZ '2026-06-01'", pl.Datetime("us", "UTC"), datetime(2026, 6, 1, tzinfo=UTC)),
    ],
)
def test_values_get_the_types_that_a_notebook_expects(home, sql, kind, value):
    found = frame(f"SELECT {sql} AS v")
    assert (found.dtypes, found["v"].to_list()) == ([kind], [value])
    assert frame(f"FROM (SELECT {sql} AS v) WHERE false").dtypes == [kind]


def test_every_type_of_duckdb_and_a_repeated_name_can_be_loaded(home):
    middle = "FROM test_all_types() OFFSET 2"
    assert frame(middle).columns == duckdb.sql(middle).columns
    assert frame("SELECT 1 AS a, 2 AS a").to_dicts() == [{"a": 1, "a_1": 2}]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DELETE FROM events", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("", "one SELECT"),
        ("SELECT nothing FROM events", "nothing"),
        ("SELECT $missing", "missing"),
        ("SELECT 2::HUGEINT << 80", "out of range"),
        ("SELECT if(range < 2000000, 1, error('a late failure')) FROM range(2000001)", "late"),
    ],
)
def test_a_query_that_cannot_run_says_why(home, sql, words):
    with pytest.raises(BeaconError, match=words):
        frame(sql)
