"""`beacon handoff lineage`."""

import json

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker


@pytest.fixture
def linked(home):
    ClaudeSession(home, "aaaaaaaa-1").prompt("Plan").reply(input=10_000, output=1000).save()
    build = CodexSession(home, "bbbbbbbb-1", start="2026-12-02")
    build.prompt(f"Build {marker('claude', 'aaaaaaaa-1')}").reply(input=8000, output=1000).save()
    review = ClaudeSession(home, "cccccccc-1", start="2026-12-03")
    both = marker("claude", "aaaaaaaa-1") + marker("codex", "bbbbbbbb-1")
    review.prompt(f"Review {both}").reply(input=10_000, output=0).save()
    other = ClaudeSession(home, "dddddddd-1", start="2026-12-04")
    other.prompt(f'Say "hi"] <b> {marker("gemini", "lost")}').save()
    ClaudeSession(home, "aaaaaaaa-2-alone").prompt("Alone").save()
    sync()


def lineage(home, *args, **options):
    return home.run("handoff", "lineage", *args, **options)


def as_json(home, *args):
    return json.loads(lineage(home, *args, "--format", "json").stdout)


@pytest.mark.usefixtures("linked")
def test_the_tree_shows_each_hop_once_by_an_id_that_finds_it(home):
    tree = lineage(home, "bbbbbb").stdout
    assert tree.splitlines() == [
        "claude_code aaaaaaaa-1  Plan  2026-12-01 09:00  11,000 tokens  $0.04  "
        "(whole chain: $0.10)",
        "├─ codex_cli bbbbbbbb  Build  2026-12-02 00:00  9,000 tokens  $0.02  via a marker",
        "│  └─ claude_code cccccccc  Review  2026-12-03 00:00  10,000 tokens  $0.03  via a marker",
        "└─ claude_code cccccccc  (shown above)  via a marker",
    ]
    assert lineage(home, tree.split()[1]).stdout == tree
    assert "gemini_cli lost  (not in the store)" in lineage(home).stdout


@pytest.mark.usefixtures("linked")
def test_json_has_every_chain_with_a_cost_that_an_unknown_source_does_not_hide(home):
    known, unknown = as_json(home)
    assert (len(known["sessions"]), len(known["links"]), known["cost_usd"]) == (3, 3, 0.095)
    assert [hop["known"] for hop in unknown["sessions"]] == [False, True]
    assert (unknown["cost_usd"], unknown["unpriced_tokens"]) == (0, 0)
    assert as_json(home, "--harness", "codex") == [known]
    (alone,) = as_json(home, "aaaaaaaa-2")
    assert (alone["sessions"][0]["title"], alone["links"]) == ("Alone", [])


@pytest.mark.usefixtures("linked")
def test_a_title_stays_text_in_mermaid(home):
    graph = lineage(home, "lost", "--format", "mermaid").stdout
    assert graph.startswith("flowchart LR\n")
    assert "Say #34;hi#34;#93; #60;b#62;" in graph
    assert graph.count("-->") == 1


@pytest.mark.usefixtures("linked")
def test_an_id_that_finds_no_one_session_gets_candidates(home):
    for wanted, words in (("aaaaaa", "matches 2"), ("aa", "too short"), ("aaaaab", "no session")):
        complaint = lineage(home, wanted, code=1).stderr
        assert words in complaint
        assert "aaaaaaaa-" in complaint


def test_with_no_handoffs_it_says_so(home):
    assert lineage(home).stdout.startswith("No handoffs are stored yet. `beacon sync` links")
    assert as_json(home) == []
