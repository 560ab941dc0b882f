import json
import re

import pytest

from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.store import rows, sync
from tests.support.transcript import marker


@pytest.fixture
def site(home):
    old = ClaudeSession(home, "old-first", cwd="/work/two  spaces").prompt("Round the cart.")
    old.reply().save()
    new = ClaudeSession(home, "new-first", cwd="/work/shop").wait(minutes=10)
    new.prompt("Tidy the docs.").reply().save()
    follower = ClaudeSession(home, "new-second", cwd="/work/shop").wait(minutes=20)
    follower.prompt(f"Go on. {marker('claude', new.id)} {marker('pi', 'not-here')}").save()
    late = ClaudeSession(home, "old-second", cwd="/work/other", model="no-such-model")
    late.wait(minutes=30).title("Refunds").prompt(marker("claude", old.id)).reply().save()
    sync()
    with dashboard_of(home) as running:
        yield running


def tasks(site, query=""):
    return re.findall(r"<h2><a [^>]*>(.*?)</a>", site.ask(f"/lineage?{query}").text)


def test_the_page_lists_the_chains_of_its_command(home, site):
    for query, options, expected in (
        ("", (), ["Round the cart.", "Tidy the docs."]),
        ("q=REFUNDS", ("--search", "REFUNDS"), ["Round the cart."]),
        ("q=new-sec", ("--search", "new-sec"), ["Tidy the docs."]),
        ("project=/work/two++spaces", ("--project", "/work/two  spaces"), ["Round the cart."]),
        ("project=shop&q=cart", ("--project", "shop", "--search", "cart"), []),
    ):
        printed = home.run("handoff", "lineage", "--format", "json", "--sort", "active", *options)
        titles = [
            next(hop["title"] for hop in chain["sessions"] if hop["known"])
            for chain in json.loads(printed.stdout)
        ]
        assert tasks(site, query) == titles == expected


def test_the_chain_that_was_last_active_comes_first(home, site):
    ClaudeSession(home, "new-third").wait(minutes=40).prompt(marker("claude", "new-first")).save()
    sync()
    assert tasks(site) == ["Tidy the docs.", "Round the cart."]
    assert home.run("handoff", "lineage").stdout.startswith("claude_code old-firs")


def test_a_filter_that_matches_nothing_says_so(home, site):
    assert "No chain matches" in site.ask("/lineage?q=nothing").text
    assert home.run("handoff", "lineage", "--search", "nothing").stdout == "No chain matches.\n"
    assert "No stored project" in site.ask("/lineage?project=nothing").text
    assert "end on page 1" in site.ask("/lineage?page=2").text


def test_unpriced_use_is_not_free(site):
    page = site.ask("/lineage").text
    assert all(words in page for words in ("price unknown", "unpriced tokens", "no usage recorded"))
    assert not re.search(r"\$0\.00\b", page)


def test_a_removed_link_can_be_put_back_without_its_source(site):
    ends = {"target": "claude_code/new-second"}
    (ends["source"],) = re.findall(r'data-source="([^"]*not-here)"', site.ask("/lineage").text)
    assert site.ask("/api/links", json.dumps(ends), method="DELETE").status == 200
    assert "not-here" not in site.ask("/lineage").text
    assert site.ask("/api/links", json.dumps(ends | {"target": "old-first"})).status == 400
    site.json("/api/links", ends)
    assert rows("SELECT evidence FROM handoffs WHERE source_session_id = 'not-here'") == [
        ("manual",)
    ]
