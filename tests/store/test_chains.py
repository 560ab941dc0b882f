import json
import random

import pytest

from beacon.core.model.handoff_graph import Graph
from beacon.handoff.lineage.chains import chains
from beacon.store import reading
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

MILLION = {"input": 0, "output": 1_000_000}
"""This costs $15 in Claude Code's default model, and $10 in GPT-5."""


def at(hour):
    return f"2026-12-01T{hour:02}:00:00Z"


def test_the_view_and_every_command_give_one_total(home):
    first = (
        ClaudeSession(home, "first", start=at(1)).prompt("Fix the cart.").reply(**MILLION).save()
    )
    first.subagent("helper", "Look.").reply(**MILLION).save()
    ClaudeSession(home, "other-root", start=at(2)).prompt("Also this.").reply(**MILLION).save()
    sources = " ".join(marker("claude", name) for name in ("first", "other-root", "gone"))
    CodexSession(home, "merged", start=at(3), model="gpt-5").prompt(sources).reply(**MILLION).save()
    ClaudeSession(home, "no-tokens", start=at(4)).prompt(marker("codex", "merged")).save()
    unpriced = ClaudeSession(home, "unpriced", start=at(5), model="in-house")
    unpriced.prompt(marker("claude", "no-tokens")).reply(input=7, output=0).save()
    ClaudeSession(home, "alone", start=at(6)).prompt("Unrelated.").reply(**MILLION).save()
    sync()
    assert rows(
        """SELECT root_session_id, title, hops, sessions, runtimes, cost_usd, unpriced_tokens
        FROM chains ORDER BY started_at"""
    ) == [
        ("first", "Fix the cart.", 5, 6, ["claude_code", "codex_cli"], 55, 7),
        ("alone", "Unrelated.", 0, 1, ["claude_code"], 15, 0),
    ]
    assert column("SELECT sum(cost_usd) FROM usage") == [70]
    (by_lineage,) = home.json("usage", "--by", "lineage")
    (chain,) = json.loads(home.run("handoff", "lineage", "--format", "json").stdout)
    for total in (by_lineage, chain):
        assert (total["cost_usd"], total["unpriced_tokens"]) == (55, 7)
    assert "$55.00 and 7 unpriced tokens" in home.run("handoff", "lineage", "helper").stdout


def test_a_chain_costs_nothing_without_tokens_and_is_unknown_without_prices(home):
    ClaudeSession(home, "silent").prompt(marker("codex", "gone")).save()
    ClaudeSession(home, "unpriced", model="in-house").prompt("Go.").reply().save()
    sync()
    assert rows("SELECT root_session_id, cost_usd FROM chains ORDER BY 1") == [
        ("gone", 0),
        ("unpriced", None),
    ]
    assert "(whole chain: no usage recorded)" in home.run("handoff", "lineage").stdout


def test_work_that_a_subagent_delegates_is_in_its_parents_chain(home):
    parent = ClaudeSession(home, "the-parent", start=at(1)).prompt("Go.").save()
    parent.subagent("the-helper", "Look.").reply(**MILLION).save()
    ClaudeSession(home, "the-delegate", start=at(2)).prompt("Review.").reply(**MILLION).save()
    sync()
    home.run("handoff", "link", "the-helper", "the-delegate", "--kind", "delegation")
    assert rows("SELECT root_session_id, hops, delegations, cost_usd FROM chains") == [
        ("the-parent", 0, 1, 30)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_chains_are_the_connected_groups_whatever_the_links(home, seed):
    chance, names = random.Random(seed), [f"s{number:02}" for number in range(24)]
    links = {(chance.choice([*names, "gone"]), chance.choice(names)) for _ in range(22)}
    links = {link for link in links if link[0] != link[1]}
    for name in names:
        markers = [marker("codex", source) for source, target in links if target == name]
        CodexSession(home, name, start=at(chance.randrange(9))).prompt(
            " ".join(markers) or "Go."
        ).save()
    sync()
    graph = Graph(((("", source), ("", target)) for source, target in links), {})
    groups = [sorted(name for _, name in group) for group in graph.groups()]
    groups += [[name] for name in names if ("", name) not in graph.sessions]
    found = column(
        "SELECT list_sort(list(session_id)) FROM chain_sessions GROUP BY root_session_id"
    )
    assert sorted(found) == sorted(groups)
    assert rows("SELECT sum(hops), sum(sessions) FROM chains") == [(len(links), len(names))]


def test_a_long_running_process_sees_each_change_to_a_chain(home):
    def cost(session_id):
        with reading() as database:
            return chains(database, session_id)[0].cost_usd

    first = ClaudeSession(home, "first").prompt("Go.").reply(**MILLION).save()
    apart = ClaudeSession(home, "apart").prompt("Go.").reply(**MILLION).save()
    steps = [
        (lambda: None, 15, 15),
        (lambda: apart.reply(**MILLION).save(), 15, 30),
        (lambda: first.subagent("helper", "Look.").reply(**MILLION).save(), 30, 30),
        (lambda: home.run("handoff", "link", "first", "apart"), 60, 60),
    ]
    for change, *expected in steps:
        change()
        sync()
        assert [cost("first"), cost("apart")] == expected
