"""`beacon handoff estimate`."""

import json
import math

import pytest

from beacon.core.config.settings import CARRIES
from tests.handoff.briefs import brief, run_here
from tests.support.claude import ClaudeSession

PRICES = """
[prices]
mine = { input = 10, output = 100, cache_read = 1 }
theirs = { input = 2, output = 8, cache_read = 0.1 }
"""


def estimate(home, *options, to="codex", session="latest"):
    return json.loads(run_here(home.path, "estimate", session, "--to", to, "--json", *options))


@pytest.fixture
def session(home):
    home.configure(PRICES)
    session = ClaudeSession(home, model="mine")
    for output in (100, 3000, 1000):
        session.prompt("Gö on.").read("a", "é" * 5000)
        session.reply(input=1000, cache_read=98_000, output=output)
    return session.save()


@pytest.mark.parametrize("fork", [None, 2])
def test_each_mode_is_priced_from_its_own_document_at_the_cold_rate(home, session, fork):
    options = ("--from-message", fork) if fork else ()
    modes = estimate(home, "--target-model", "Vendor/Theirs", *options)["modes"]
    assert tuple(mode["carry"] for mode in modes) == CARRIES
    for mode in modes:
        size = len(brief(session, mode["carry"], target="codex_cli", from_message=fork).encode())
        assert (mode["bytes"], mode["tokens"]) == (size, math.ceil(size / 4))
        assert mode["cost_usd"] == pytest.approx(mode["tokens"] * 2 / 1e6)
    assert not (home.beacon_folder / "handoffs").exists()


def test_staying_costs_a_reread_and_a_reply_like_the_earlier_ones(home, session):
    assert estimate(home)["stay"] == {
        "model": "mine",
        "context_tokens": 100_000,
        "next_message_usd": {"low": 0.11, "typical": 0.2, "high": 0.4},
        "warm_cache_usd": 0.9,
    }
    shown = home.run("handoff", "estimate", session.id, "--to", "codex").stdout
    assert "$0.11 low, $0.20 typical, $0.40 high" in shown
    assert "saves $0.90 a call. A move gives that up." in shown


def test_what_there_is_no_data_for_is_left_out(home):
    home.configure(PRICES)
    ClaudeSession(home, "unanswered").prompt("Go.").save()
    ClaudeSession(home, "unpriced", model="home-made").prompt("Go.").reply().save()
    ClaudeSession(home, "uncached", model="mine").prompt("Go.").reply().save()
    assert not {"stay", "target_model"} & set(estimate(home, session="unanswered"))
    unpriced = estimate(home, session="unpriced")
    assert {mode["cost_usd"] for mode in unpriced["modes"]} == {None}
    assert set(unpriced["stay"]) == {"model", "context_tokens"}
    assert "warm_cache_usd" not in estimate(home, session="uncached")["stay"]


@pytest.mark.parametrize(
    ("model", "to", "wanted"),
    [
        ("claude-opus-4-7", "codex", "gpt-5.5"),
        ("claude-sonnet-4-6", "codex", "gpt-5.4"),
        ("gpt-5.5-mini", "claude", "claude-haiku-4-5"),
        ("claude-opus-4-7", "claude", "claude-opus-4-7"),
        ("claude-opus-4-7", "goose", "claude-opus-4-7"),
        ("home-made", "codex", "home-made"),
    ],
)
def test_the_target_model_is_of_the_same_tier_or_else_the_source(home, model, to, wanted):
    ClaudeSession(home, model=model).prompt("Go.").reply().save()
    assert estimate(home, to=to)["target_model"] == wanted


def test_a_mode_that_exceeds_the_targets_window_is_warned_of(home):
    ClaudeSession(home).prompt("Go.").read("a", "word " * 200_000).reply().save()
    priced = estimate(home, "--target-model", "claude-haiku-4-5")
    assert [mode["carry"] for mode in priced["modes"] if mode["exceeds_window"]] == ["full_cache"]
    assert "window is only 200,000" in priced["warnings"][0]
