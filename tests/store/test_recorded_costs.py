"""Where the price list has no price, a cost is the one that the runtime recorded."""

import json

import pytest

from beacon.core.fs import spool
from beacon.store import reading
from beacon.store.queries import cache
from tests.support.claude import ClaudeSession
from tests.support.server import log_request
from tests.support.store import rows, sync

MODEL = "claude-opus-9-9"
STARTED = 1_700_000_000_000


def session(home, name="a", **settings):
    return ClaudeSession(home, name, **{"model": MODEL, **settings})


def spend(session, thousands):
    return session.prompt("Go on.").reply(input=thousands * 1000, output=0)


def leave(session, thousands, dollars, *, name=MODEL, cached=0, **fields):
    """Write the running total, as Claude Code does when it exits."""
    total = {"inputTokens": thousands * 1000, "cacheReadInputTokens": cached, "costUSD": dollars}
    record = {"type": "cost-state", "sessionId": session.id, "startTime": STARTED}
    return session.raw(record | {"modelUsage": {name: total}} | fields)


def costs():
    sync()
    return dict(rows("SELECT session_id, cost_usd FROM sessions"))


def test_a_model_that_the_list_lacks_costs_what_claude_code_recorded(home):
    leave(spend(session(home), 10), 10, 0.04, name=f"{MODEL}[1m]").save()
    leave(spend(session(home, "b", model=f"{MODEL}-20270101"), 10), 10, 0.05).save()
    assert costs() == {"a": 0.04, "b": 0.05}
    assert rows("SELECT DISTINCT cost_source, input_tokens FROM sessions") == [("runtime", 10_000)]
    assert rows("SELECT sum(input_tokens) FROM facts") == [(20_000,)]


def test_the_list_and_your_own_prices_come_before_a_recorded_cost(home):
    listed = session(home, model="claude-haiku-4-5")
    leave(spend(listed, 10), 10, 7, name="claude-haiku-4-5").save()
    leave(spend(session(home, "b"), 10), 10, 7).save()
    home.configure(f"[prices]\n{MODEL} = {{input = 3, output = 3}}")
    assert costs() == {"a": 0.01, "b": 0.03}
    assert rows("SELECT cost_source FROM sessions ORDER BY session_id") == [("list",), ("config",)]


def test_each_run_counts_once_on_its_own_day(home):
    first = session(home, start="2026-08-03T10:00:00Z")
    leave(leave(spend(first, 10), 10, 0.04), 10, 0.04).save()
    assert costs() == {"a": 0.04}
    first.time = session(home, start="2026-08-04T10:00:00Z").time
    spend(first, 10).save()
    assert costs() == {"a": None}
    leave(first, 20, 0.12).save()
    assert costs() == {"a": 0.12}
    days = [(row["day"], row["cost_usd"], row["cost_source"]) for row in home.json("usage")]
    assert days == [("2026-08-03", 0.04, "runtime"), ("2026-08-04", 0.08, "runtime")]


@pytest.mark.parametrize(
    ("started", "thousands", "dollars"),
    [(STARTED + 1, 20, 0.08), (STARTED + 1, 30, 0.12), (STARTED, 5, 0.02)],
    ids=["from nothing", "carried over", "lower than before"],
)
def test_a_total_that_restarts_loses_and_repeats_nothing(home, started, thousands, dollars):
    resumed = leave(spend(session(home), 10), 10, 0.04)
    added = min(thousands, 20)
    leave(spend(resumed, added), thousands, dollars, startTime=started).save()
    assert costs() == {"a": pytest.approx(0.04 + added * 0.004)}


def test_calls_from_before_the_count_began_have_no_cost(home):
    resumed = spend(session(home, start="2020-01-01T10:00:00Z"), 10)
    resumed.time = session(home, start="2026-08-04T10:00:00Z").time
    leave(spend(resumed, 10), 10, 0.04).save()
    assert costs() == {"a": None}
    assert [row["cost_usd"] for row in home.json("usage")] == [None, 0.04]


def test_a_subagent_has_its_own_share_and_the_session_pays_for_unseen_calls(home):
    parent = spend(session(home), 10)
    child = parent.subagent("child", "Look.").reply(input=0, output=0, cache_read=70_001)
    # At $4 for input and $0.20 for a cache read, with 3,000 tokens that no transcript has.
    leave(parent, 13, 0.052 + 0.0140002, cached=70_001).save()
    assert costs() == {"a": pytest.approx(0.0660002)}
    with reading() as database:
        cache.sessions(database)
    child.save()
    assert costs() == pytest.approx({"a": 0.052, "child": 0.0140002})
    with reading() as database:
        assert cache.sessions(database)["claude_code", "a"]["cost_usd"] == 0.052


def test_a_fork_costs_only_what_it_added_to_its_parents_total(home):
    parent = spend(session(home), 10)
    fork = parent.fork("b")
    leave(spend(fork, 10), 20, 0.12).save()
    assert costs() == {"b": 0.06}
    leave(parent, 10, 0.04).save()
    assert costs() == {"a": 0.04, "b": 0.08}


def test_a_tier_without_a_list_price_gets_the_rest_of_the_total(home):
    mixed = spend(session(home, model="claude-opus-4-5"), 10)
    usage = {"input_tokens": 10_000, "speed": "fast"}
    mixed.assistant({"type": "text", "text": "Quick."}, usage=usage).save()
    assert costs() == {"a": None}
    leave(mixed, 20, 0.35, name="claude-opus-4-5").save()
    assert costs() == {"a": 0.35}
    assert "$0.35  mixed" in home.run("usage").stdout


def test_what_was_pruned_is_not_charged_again_when_the_session_goes_on(home):
    old = leave(spend(session(home, start="2025-01-01T10:00:00Z"), 10), 10, 0.04).save()
    sync()
    home.run("prune", "--older-than", "2025-02-01")
    leave(spend(old.wait(days=99), 5), 15, 0.06).save()
    assert costs() == {"a": 0.02}


def test_telemetry_gives_the_cost_of_a_call_that_counts_as_the_transcripts(home):
    session(home).prompt("Go.").reply(input=1000, requestId="req_1").save()
    request = log_request("claude_code.api_request", session="a", service="claude-code")
    (record,) = request["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    told = {"model": MODEL, "request_id": "req_1", "input_tokens": "1000", "cost_usd": "0.25"}
    record["attributes"] += [{"key": key, "value": {"stringValue": told[key]}} for key in told]
    spool.put("otlp logs json", json.dumps(request).encode())
    assert costs() == {"a": 0.25}
    assert rows("SELECT collection_method FROM facts WHERE input_tokens > 0") == [("poll",)]


def test_a_total_that_claude_code_guessed_is_not_used(home):
    leave(spend(session(home), 10), 10, 0.04, hasUnknownModelCost=True).save()
    assert costs() == {"a": None}


@pytest.mark.parametrize("odd", [None, [], "x", -1, 1e300, 10**30, {"a": []}, True])
def test_an_odd_total_or_usage_does_not_fail_the_sync(home, odd):
    damaged = spend(session(home), 10)
    leave(damaged, 10, odd, cached=odd)
    leave(damaged, 10, 0.04, startTime=odd, cached=odd)
    leave(damaged, 10, 0.04, modelUsage=odd)
    leave(damaged, 10, 0.04, modelUsage={MODEL: odd})
    advice = {"type": "advisor_message", "model": odd, "input_tokens": 1}
    for field in ("iterations", "speed", "service_tier", "inference_geo", "server_tool_use"):
        usage = {"input_tokens": 1, "iterations": [odd, {"type": odd}, advice], field: odd}
        damaged.assistant({"type": "text", "text": "Odd."}, usage=usage)
    damaged.prompt("The last one.").save()
    assert home.run("sync").stderr == ""
    assert home.query("SELECT prompts, cost_usd FROM sessions") == [
        {"prompts": 2, "cost_usd": None}
    ]
