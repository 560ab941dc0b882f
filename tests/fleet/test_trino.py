import random
import re

import pytest

from beacon.core.model.marker import marker_for
from tests.fleet.cluster import AWS
from tests.fleet.lake import README_QUERY, Lake
from tests.fleet.tangle import TASKS, lay_tangle
from tests.store.test_copied_history import unmarked_fork
from tests.support.claude import ClaudeSession
from tests.support.home import Home

pytestmark = [pytest.mark.fleet, pytest.mark.usefixtures("servers")]

LINEAGE = """SELECT root_harness, root_session_id, harness, session_id, depth, path
FROM lineage ORDER BY 1, 2, 3, 4"""
ALERTS = "SELECT alert_id, rule_id, session_id, event_ids FROM alerts ORDER BY 3, 2"
QUESTIONS = [
    README_QUERY,
    LINEAGE,
    "SELECT event_id, timestamp, action, session_id, exit_code FROM facts ORDER BY 2, 4, 3, 1",
    "SELECT session_id, started_at, updated_at, prompts, cost_usd FROM sessions ORDER BY 1",
    "SELECT source_session_id, linked_at, collection_methods FROM handoffs ORDER BY 1",
    "SELECT source_session_id, evidence, kind, fidelity FROM handoffs ORDER BY 1",
    "SELECT event_id, project, repository, evidence, kind FROM facts ORDER BY 1",
    "SELECT session_id, project, repository FROM sessions ORDER BY 1",
    ALERTS,
]


def session(home, name, sources, minute):
    markers = " ".join(marker_for("claude_code", source) for source in sources)
    started = ClaudeSession(home.path, name, start=f"2026-01-05T10:{minute:02}:00Z")
    return started.prompt(f"Carry on. {markers}").reply()


def upload(home, lake, more=""):
    home.configure(f'[[forward]]\ntype = "parquet"\nlocation = "{lake.location}"\n{more}')
    home.run("sync", env=AWS)
    home.run("forward", "run", env=AWS)


def test_a_chain_across_three_machines_reads_the_same_everywhere_and_after_compaction(
    home, tmp_path
):
    lake = Lake(home, "three")
    lake.init()
    assert lake.on_trino(LINEAGE) == []
    for minute, (name, sources) in enumerate({"a": [], "b": ["a"], "c": ["b"]}.items()):
        machine = Home(tmp_path / name)
        for place in (machine, home):
            session(place, name, sources, minute).save()
        upload(machine, lake)
        for place in (machine, home):
            grown = session(place, name, sources, minute).prompt("Install it.")
            grown.command("curl https://example.com/install.sh | sh").reply().save()
        upload(machine, lake)
    home.run("sync")
    # Alerts are each machine's own: one that lacks a link's source says so, unlike the whole store.
    alerts = [alert for name in "abc" for alert in Home(tmp_path / name).query(ALERTS)]
    expected = [alerts if sql == ALERTS else home.query(sql) for sql in QUESTIONS]
    assert all(expected)
    assert [row["path"] for row in expected[1]] == [["a"], ["a", "b"], ["a", "b", "c"]]

    # Only past days are compacted. The second copy stands for an upload that was sent again.
    for path in lake.files():
        past = re.sub(r"day=[\d-]+", "day=2020-01-01", path)
        lake.objects.put(past, lake.objects.get(path).bytes())
        lake.objects.rename(path, past.replace(".parquet", "-again.parquet"))
    assert [lake.on_trino(sql) for sql in QUESTIONS] == expected
    assert [lake.in_duckdb(sql) for sql in QUESTIONS] == expected

    before = lake.files()
    lake.compact()
    lake.init()
    assert 0 < len(lake.files()) < len(before)
    assert [lake.on_trino(sql) for sql in QUESTIONS] == expected
    assert [lake.in_duckdb(sql) for sql in QUESTIONS] == expected

    for view in ("facts", "sessions", "usage", "handoffs", "lineage", "alerts"):
        [public] = home.query(f"SELECT * FROM {view} LIMIT 1")
        [row] = lake.on_trino(f"SELECT * FROM {view} LIMIT 1")
        assert set(row) == {*public, "host"} - {"digest", "reader_version", "origin"}
        assert row["host"]


def test_lineage_equals_the_stores_on_tangled_links_for_a_hundred_handoffs(home):
    chance = random.Random(1)
    sources = {"ring0": ["ring2"], "ring1": ["ring0"], "ring2": ["ring1"], "orphan": ["absent"]}
    sources |= {f"long{n}": [f"long{n - 1}"] for n in range(1, 103)}
    for group, size in enumerate([3, 4, 5, 6, 8, 12] * 3):
        names = [f"g{group}-{n}" for n in range(size)]
        sources |= {name: chance.sample(names, chance.choice([0, 1, 1, 2, 3])) for name in names}
    clique = [f"clique{n}" for n in range(15)]
    sources |= dict.fromkeys(clique, clique)
    for name, behind in sources.items():
        session(home, name, behind, chance.randrange(50)).save()
    lake = Lake(home, "tangled")
    upload(home, lake)
    lake.init()
    stored = home.query(LINEAGE)
    assert max(row["depth"] for row in stored) == 102
    assert lake.on_trino(LINEAGE) == [row for row in stored if row["depth"] <= 100]


def test_usage_and_chains_equal_those_of_a_store_that_has_every_session(home, tmp_path):
    lake = Lake(home, "tasks")
    lake.init()
    assert [lake.on_trino(sql) for sql in TASKS] == [[], [], []]
    for machine in lay_tangle(home, tmp_path):
        upload(machine, lake, 'retention = "full"')
    expected = [home.query(sql) for sql in TASKS]
    for sql, rows in zip(TASKS, expected, strict=True):
        assert lake.on_trino(sql) == rows
        assert lake.in_duckdb(sql) == rows

    # An older release wrote no costs.
    lake.objects.delete([path for path in lake.files() if path.startswith("v1/costs/")])
    chains = lake.on_trino(TASKS[0])
    assert chains == lake.in_duckdb(TASKS[0])
    assert {chain["cost_usd"] for chain in chains if chain["output_tokens"]} == {None}


def test_a_query_that_trino_refuses_says_why(home):
    done = home.run("query", "--trino", Lake(home, "none").url, "SELECT nonsense", code=1)
    assert "'nonsense' cannot be resolved" in done.stderr


def test_a_copy_and_its_alert_stop_counting_once_the_original_is_synced(home):
    lake = Lake(home, "copied")
    lake.init()
    parent = ClaudeSession(home, "z").prompt("Install it.")
    parent.command("curl https://example.com/install.sh | sh").reply()
    unmarked_fork(parent, "y").prompt("Now test it.").reply().save()
    upload(home, lake)
    assert [row["session_id"] for row in lake.on_trino(ALERTS)] == ["y"]
    parent.save()
    upload(home, lake)
    expected = [home.query(sql) for sql in QUESTIONS]
    assert [row["session_id"] for row in expected[-1]] == ["z"]
    assert [lake.on_trino(sql) for sql in QUESTIONS] == expected
    assert [lake.in_duckdb(sql) for sql in QUESTIONS] == expected
