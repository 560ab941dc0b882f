"""Costs. The list prices are those that the providers published for these models."""

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import column, sync


def costs():
    sync()
    return column("select cost_usd from sessions order by session_id")


def test_each_kind_of_token_has_its_own_rate(home):
    ClaudeSession(home, "a").reply(
        input=1000, output=2000, cache_read=3000, cache_write=4000
    ).save()
    usage = {
        "cache_creation_input_tokens": 4000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1000},
    }
    ClaudeSession(home, "b").assistant({"type": "text", "text": "Hi"}, usage=usage).save()
    CodexSession(home, "c").prompt("Hi").reply(input=1000, output=2000, cache_read=8000).save()
    assert costs() == pytest.approx([0.003 + 0.03 + 0.0009 + 0.015, 0.01125 + 0.006, 0.02225])


def test_a_call_over_the_long_context_limit_is_all_at_the_higher_rate(home):
    for name, cached in (("at", 100_000), ("over", 100_001)):
        ClaudeSession(home, name).reply(input=100_000, output=1000, cache_read=cached).save()
    assert costs() == pytest.approx([0.3 + 0.015 + 0.03, 0.6 + 0.0225 + 0.0600006])


def test_a_call_costs_what_it_did_on_its_day(home):
    for name, start in (("a", "2025-06-09T23:00:00Z"), ("b", "2025-06-10T00:00:00Z")):
        session = CodexSession(home, name, model="o3", start=start)
        session.prompt("Hi").reply(input=1_000_000, output=0).save()
    assert costs() == [10, 2]


def test_a_session_with_any_unpriced_call_has_no_cost(home):
    session = ClaudeSession(home).reply()
    session.model = "house-model"
    session.reply().save()
    assert costs() == [None]


def test_overrides_apply_to_what_is_stored_whenever_they_change(home):
    ClaudeSession(home, "a", model="house-model").reply(output=10, cache_read=50).save()
    ClaudeSession(home, "b").reply().save()
    assert costs() == [None, 0.0006]
    home.configure(
        '[prices]\n"acme/House-Model" = {input = 2, output = 10}\n'
        "claude-sonnet-4-5 = {input = 0, output = 0}"
    )
    assert costs() == [0.0004, 0]
    home.configure("")
    assert costs() == [None, 0.0006]


def call(home, name="a", model="claude-opus-4-8", start="2026-11-02T10:00:00Z", **usage):
    """Save a session with one call, of 100,000 input tokens unless `usage` says otherwise."""
    session = ClaudeSession(home, name, model=model, start=start)
    block = {"type": "text", "text": "Hi"}
    return session.assistant(block, message_id=name, usage={"input_tokens": 100_000} | usage).save()


def test_tiers_regions_and_searches_have_their_own_prices(home):
    searches = {"web_search_requests": 10}
    call(home, "a", speed="fast")
    call(home, "b", service_tier="batch")
    call(home, "c", inference_geo="us", server_tool_use=searches)
    call(home, "d", service_tier="priority")
    call(home, "e", speed="unheard_of")
    assert costs() == [1, 0.25, 0.55 + 0.1, 0.5, None]


def test_a_tier_has_its_price_on_days_before_the_list_added_it(home):
    call(home, "a", model="gpt-5.4", start="2026-05-01T10:00:00Z", speed="priority")
    call(home, "b", model="gpt-5.4", start="2026-05-01T10:00:00Z", speed="flex")
    assert costs() == [0.5, 0.125]


def test_your_own_price_holds_for_every_tier_region_and_spelling(home):
    call(home, "a", speed="fast", inference_geo="us")
    call(home, "b", model="eu.anthropic.claude-opus-4-8-v1:0")
    call(home, "c", server_tool_use={"web_search_requests": 10})
    home.configure("[prices]\nclaude-opus-4-8 = {input = 1, output = 1, web_search = 5}")
    assert costs() == pytest.approx([0.1, 0.1, 0.15])


def test_an_advisor_that_only_a_later_line_names_is_a_call_of_its_own(home):
    session = call(home, model="claude-sonnet-4-5", input_tokens=300_000)
    sync()
    half = {"type": "message", "input_tokens": 150_000}
    advice = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 1000}
    usage = {"input_tokens": 300_000, "iterations": [half, advice, half]}
    session.assistant({"type": "text", "text": "So."}, message_id="a", usage=usage).save()
    # Neither half is long enough for the long-context rate.
    assert costs() == [0.9 + 0.005]
    assert column("SELECT model FROM usage ORDER BY cost_usd") == [
        "claude-opus-4-7",
        "claude-sonnet-4-5",
    ]


def test_a_model_is_known_by_any_spelling_and_never_taken_for_a_similar_one(home):
    input_rates = {
        "anthropic/claude-opus-4.5": 5,
        "claude-opus-4-5@20251101": 5,
        "claude-opus-5[1m]": 5,
        "claude-fable-5.1": 10,
        "global.anthropic.claude-opus-4-5-20251101-v1:0": 5,
        "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-5-v1:0": 5.5,
        "codex-mini-latest": 1.5,
        "claude-opus-4-10": None,
        "us.anthropic.claude-opus-4-10-v1:0": None,
        "claude-opus-4.6-fast": 30,
        "claude-opus-4.5-fast": None,
        "arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1b2c3": None,
    }
    for number, model in enumerate(input_rates):
        call(home, f"{number:02}", model=model, input_tokens=1000)
    assert costs() == [rate and rate / 1000 for rate in input_rates.values()]
