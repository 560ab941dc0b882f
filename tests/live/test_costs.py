"""Beacon's cost of a session equals the total that the real Claude Code worked out for it."""

import json
import subprocess

import pytest

from tests.live.rig.dialects.anthropic_messages import Billed

pytestmark = pytest.mark.live

TASK = "Choose a pump."
LISTED_MODEL = ("--model", "claude-opus-4-8")


def tokens(fresh, output):
    return {
        "input_tokens": fresh,
        "output_tokens": output,
        "cache_read_input_tokens": 2 * fresh,
        "cache_creation_input_tokens": fresh // 10,
    }


ADVISOR = {
    "iterations": [
        {"type": "message", **tokens(10_000, 500)},
        {"type": "advisor_message", "model": "claude-opus-5", **tokens(30_000, 4000)},
        {"type": "message", **tokens(10_000, 500)},
    ]
}
SEARCHES = {"server_tool_use": {"web_search_requests": 10}}
CALLS = {
    "standard": {},
    "fast": {"speed": "fast"},
    "advisor": ADVISOR,
    "searches": SEARCHES,
    "us": {"inference_geo": "us"},
    "all at once": {"speed": "fast", "inference_geo": "us", **ADVISOR, **SEARCHES},
}


def run_claude(claude, project, *arguments):
    """Give Claude Code the task, and return the result that it prints."""
    finished = subprocess.run(
        [claude.package.executable, "--print", TASK, "--output-format=json", *arguments],
        cwd=project,
        env=claude.environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=60,
    )
    return json.loads(finished.stdout)


def script(extra):
    return {TASK: [["The small one.", Billed(tokens(20_000, 1000) | extra)]]}


def synced_sessions(home):
    assert home.run("sync").stderr == ""
    return home.query("SELECT cost_usd, cost_source FROM sessions ORDER BY updated_at")


@pytest.mark.parametrize("call", CALLS)
def test_list_prices_give_claude_codes_own_total(home, project, model, claude, call):
    model.script = script(CALLS[call])

    own_total = run_claude(claude, project, *LISTED_MODEL)["total_cost_usd"]

    assert synced_sessions(home) == [{"cost_usd": pytest.approx(own_total), "cost_source": "list"}]
    assert (own_total == pytest.approx(0.1575)) == (call == "standard")


@pytest.mark.parametrize("name", ["claude-opus-4-6", "claude-opus-4-7"])
def test_fast_mode_of_an_older_model_has_its_own_price(home, project, model, claude, name):
    model.script = script({"speed": "fast", "cache_creation": {"ephemeral_1h_input_tokens": 500}})

    own_total = run_claude(claude, project, "--model", name)["total_cost_usd"]

    assert synced_sessions(home) == [{"cost_usd": pytest.approx(own_total), "cost_source": "list"}]


@pytest.mark.parametrize("call", CALLS)
def test_the_default_model_costs_what_claude_code_says(home, project, model, claude, call):
    model.script = script(CALLS[call])

    own_total = run_claude(claude, project)["total_cost_usd"]

    [session] = synced_sessions(home)
    assert session["cost_usd"] == pytest.approx(own_total)


def test_a_resumed_session_and_its_fork_each_cost_what_they_added(home, project, model, claude):
    model.script = script({})
    first = run_claude(claude, project)
    model.script = script({"speed": "fast"})
    resumed = run_claude(claude, project, "--resume", first["session_id"])
    model.script = script(SEARCHES)
    forked = run_claude(claude, project, "--resume", first["session_id"], "--fork-session")

    costs = [session["cost_usd"] for session in synced_sessions(home)]

    parents = resumed["total_cost_usd"]
    assert costs == pytest.approx([parents, forked["total_cost_usd"] - parents])
