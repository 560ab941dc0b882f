"""The view `lineage`, the macros and the links' columns, however the links arrive."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from beacon.handoff.lineage.manual_links import set_link
from tests.support.claude import ClaudeSession
from tests.support.clients import VERSIONS, Client
from tests.support.links import links, prose
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

START = datetime(2026, 12, 1, tzinfo=UTC)
PATHS = "SELECT root_session_id, session_id, depth, path FROM {}lineage ORDER BY ALL"
ON_LINKS = """SELECT source_session_id, session_id, kind, evidence, handoff_depth, source_known,
    source_project, chain_cost_usd, source_read_secret
FROM facts WHERE action = 'session.handoff' ORDER BY ALL"""


def continuing(home, name, sources, minutes=0):
    prompt = " ".join(marker("claude", source) for source in sources) or f"Begin {name}."
    start = START + timedelta(minutes=minutes)
    return ClaudeSession(home, name, start=start).prompt(prompt).reply()


def shortest_paths(start, pairs):
    paths = {start: [start]}
    for session in (waiting := [start]):
        for source, target in sorted(pairs):
            if source == session and target not in paths:
                paths[target] = [*paths[source], target]
                waiting.append(target)
    return paths


def assert_paths_are_the_shortest():
    pairs = {link[:2] for link in links() if link[3] == "continuation"}
    assert rows(PATHS.format("")) == [
        (root, session, len(path) - 1, path)
        for root in column("SELECT session_id FROM lineage WHERE depth = 0 ORDER BY 1")
        for session, path in sorted(shortest_paths(root, pairs).items())
    ]
    assert set(column("SELECT session_id FROM lineage")) == {end for p in pairs for end in p}


def answers(names):
    walks = [f"FROM {walk}('{name}')" for walk in ("ancestors", "descendants") for name in names]
    tables = ("FROM chains ORDER BY ALL", "SELECT session_id, title FROM sessions ORDER BY ALL")
    return [rows(sql) for sql in (PATHS.format(""), ON_LINKS, *tables, *walks)]


def assert_one_sync_gives_the_same(home, names):
    after_many = answers(names)
    home.store.unlink()
    sync()
    assert answers(names) == after_many


@pytest.mark.parametrize("seed", range(3))
def test_many_syncs_equal_one_whatever_the_order_and_shape_of_the_links(home, seed):
    chance, names = random.Random(seed), [f"s{number:02}" for number in range(12)]
    stored, choices = [], {}
    for name in chance.sample(names, len(names)):
        sources = chance.sample([*names, "gone"], chance.choice([0, 1, 1, 1, 2]))
        stored.append(continuing(home, name, sources, chance.randrange(600)).save())
        if chance.random() < 0.4:
            later = marker("claude", chance.choice(names))
            chance.choice(stored).wait(hours=chance.randrange(9)).prompt(later).reply().save()
        sync()
        if len(stored) > 1 and chance.random() < 0.4:
            pair = tuple(session.id for session in chance.sample(stored, 2))
            choices[pair] = chance.choice(["continuation", "delegation", "context"])
            set_link(*pair, choices[pair])
        if links() and chance.random() < 0.3:
            set_link(*chance.choice(links())[:2], None)
        assert_paths_are_the_shortest()
    assert choices
    assert_one_sync_gives_the_same(home, names)


@pytest.mark.parametrize("seed", range(2))
def test_many_syncs_equal_one_when_prompts_and_replies_quote_each_other(home, seed):
    chance, names = random.Random(seed), [f"s{number}" for number in range(5)]
    passages = [prose(words, seed=words) for words in (17, 20, 25, 70, 90)]
    sessions = [continuing(home, name, []).save() for name in names]
    sync()
    for _ in range(24):
        session = chance.choice(sessions).wait(minutes=chance.randrange(5, 90))
        chance.choice([session.prompt, session.prompt, session.reply])(chance.choice(passages))
        session.save()
        sync()
    assert column("SELECT count(*) > 0 FROM events WHERE evidence = 'paste'") == [True]
    assert_one_sync_gives_the_same(home, names)


def test_an_earlier_prompt_that_arrives_late_takes_a_paste_away(home):
    passage = prose(20)
    author = ClaudeSession(home, "author", start=START).prompt("Go.").wait(hours=1)
    author.reply(passage).save()
    asker = ClaudeSession(home, "asker", start=START).prompt("Go.").save()
    ClaudeSession(home, "taker", start=START + timedelta(hours=2)).prompt(passage).save()
    sync()
    assert links() == [("author", "taker", "paste", "continuation")]
    asker.prompt(passage).save()
    sync()
    assert links() == []


def test_removing_a_delegation_takes_its_cost_from_the_links_after_it(home):
    for minutes, (name, sources) in enumerate({"boss": [], "aide": [], "heir": ["boss"]}.items()):
        continuing(home, name, sources, minutes).save()
    sync()
    cost = "SELECT chain_cost_usd FROM facts WHERE session_id = 'heir' AND kind > ''"
    (alone,) = column(cost)
    for gone in (None, "context"):
        set_link("boss", "aide", "delegation")
        assert column(cost) == [2 * alone]
        set_link("boss", "aide", gone)
        assert column(cost) == [alone]


def a_chain_with_a_fork_at_each_step(home, depth):
    for step in range(depth):
        earlier = [f"main{step - 1}"] if step else []
        continuing(home, f"main{step}", earlier, step).save()
        continuing(home, f"fork{step}", [f"main{step}"], step + 1).save()
    sync()


def test_the_stored_paths_grow_with_the_chain_and_not_with_its_square(home):
    a_chain_with_a_fork_at_each_step(home, 60)
    assert_paths_are_the_shortest()
    ((ids, above),) = rows("SELECT sum(len(session_ids)), sum(len(above)) FROM internal.branches")
    assert (ids, above) == (120, 59)


@pytest.mark.parametrize("version", VERSIONS)
def test_an_attached_copy_gives_the_same_paths(home, tmp_path, version):
    a_chain_with_a_fork_at_each_step(home, 4)
    continuing(home, "twig", ["fork0"], 9).save()
    sync()
    expected = json.loads(json.dumps(rows(PATHS.format(""))))
    with Client(tmp_path / "own.duckdb", version=version) as client:
        client.run(f"ATTACH '{home.store}' AS other (READ_ONLY)")
        assert client.run(PATHS.format("other.")) == expected
        assert client.run("SELECT session_id FROM other.ancestors('twig')") == [
            ["fork0"],
            ["main0"],
        ]


def test_a_sync_that_changes_no_link_leaves_the_links_alone(home):
    continuing(home, "first", []).save()
    second = continuing(home, "second", ["first"], 1).prompt("Name the task.").save()
    step = "updating the links' columns"
    assert step in home.run("--verbose", "sync").stderr
    second.prompt("Go on.").reply().save()
    assert step not in home.run("--verbose", "sync").stderr
    assert column("SELECT prompts FROM sessions WHERE session_id = 'second'") == [3]
