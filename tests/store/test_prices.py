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
