"""The links that a prompt states: a plan's pointer and a pasted brief."""

import re

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.links import links, prose
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

LATER = "2026-12-01T10:00:00Z"
PLAN = f"# Add coupons\n\n{prose(60)}"


def plan_prompt(path, plan=PLAN):
    return (
        f"Implement the following plan:\n\n{plan}\n\nIf you need specific details from before "
        "exiting plan mode (like exact code snippets, error messages, or content you generated), "
        f"read the full transcript at: {path}\n\nUse a team if that helps."
    )


def planner(home):
    return ClaudeSession(home, "a").prompt("Plan coupons").tool("ExitPlanMode", {"plan": PLAN})


@pytest.mark.parametrize("retention", ["full", "metadata"])
def test_a_plan_s_pointer_links_whatever_text_is_kept(home, retention):
    home.configure(f'[capture]\nretention = "{retention}"\ninfer_links = false')
    ClaudeSession(home, "b", start=LATER).prompt(plan_prompt(planner(home).save().path)).save()
    sync()
    assert links() == [("a", "b", "runtime", "continuation")]
    assert rows("SELECT fidelity FROM handoffs") == [("observed",)]


def test_a_pointer_to_a_transcript_that_is_gone_has_an_unknown_source_and_no_alert(home):
    planner(home).save()
    prompt = plan_prompt(r"C:\Users\A Dev\.claude\projects\shop\gone.jsonl")
    ClaudeSession(home, "b", start=LATER).prompt(prompt).save()
    sync()
    assert links() == [("gone", "b", "runtime", "continuation")]
    assert column("SELECT source_known FROM facts WHERE action = 'session.handoff'") == [False]
    assert rows("FROM alerts") == []
    assert column("SELECT title FROM sessions WHERE session_id = 'b'") == ["Add coupons"]


def test_a_pointer_that_cannot_be_read_falls_back_on_the_plan_s_text(home):
    planner(home).save()
    ClaudeSession(home, "b", start=LATER).prompt(plan_prompt("REDACTED.jsonl")).save()
    sync()
    assert links() == [("a", "b", "plan", "continuation")]


def test_a_transcript_that_is_only_mentioned_makes_no_link(home):
    path = planner(home).save().path
    session = ClaudeSession(home, "b", start=LATER)
    session.prompt(f"Why does it say read the full transcript at: {path}").compact(
        plan_prompt(path)
    )
    session.save()
    sync()
    assert links() == []


def test_syncing_only_codex_fetches_the_session_that_a_pointer_names(home):
    CodexSession(home, "b", start=LATER).prompt(plan_prompt(planner(home).save().path)).save()
    ClaudeSession(home, "other").prompt("Hi").save()
    sync("codex")
    assert column("SELECT session_id FROM sessions ORDER BY 1") == ["a", "b"]


def test_a_pair_has_one_link_with_its_strongest_evidence(home):
    planner(home).save()
    later = CodexSession(home, "b", start=LATER).prompt("Hi").reply()
    for prompt, expected in [
        (PLAN, ("plan", "context")),
        (marker("claude", "a"), ("marker", "continuation")),
        (plan_prompt("/a.jsonl"), ("marker", "continuation")),
    ]:
        later.prompt(prompt).save()
        sync()
        assert rows("SELECT evidence, kind FROM events WHERE action = 'session.handoff'") == [
            expected
        ]


def printed_brief(home):
    ClaudeSession(home, "a").prompt("Add coupons").reply(prose(80)).save()
    return home.run("handoff", "export", "a", "--print").stdout


def test_a_printed_brief_links_when_it_is_pasted_and_gives_its_task_as_the_title(home):
    brief = printed_brief(home)
    rendered = re.sub(r"<!--.*-->|[`#]|^- ", "", brief, flags=re.M)
    CodexSession(home, "b", start=LATER, cwd="/elsewhere").prompt(brief).save()
    CodexSession(home, "c", start=LATER).prompt(f"Go on:\n{rendered}").save()
    CodexSession(home, "d", start=LATER).prompt("Fix the cart").reply().prompt(brief).save()
    sync()
    assert links() == [
        ("a", "b", "brief", "continuation"),
        ("a", "c", "brief", "continuation"),
        ("a", "d", "brief", "context"),
    ]
    assert column("SELECT DISTINCT verified FROM handoffs") == [False]
    assert rows("FROM alerts WHERE rule_id = 'beacon-handoff-unverified'") == []
    titles = column("SELECT title FROM sessions ORDER BY session_id")
    assert titles == ["Add coupons"] * 3 + ["Fix the cart"]


def test_an_inherited_title_follows_its_source_and_goes_when_that_is_forgotten(home):
    source = ClaudeSession(home, "a").prompt("Add coupons").reply().save()
    CodexSession(home, "b", start=LATER).prompt(printed_brief(home)).reply().prompt("Go").save()
    brief = home.run("handoff", "export", "b", "--print").stdout
    CodexSession(home, "c", start="2026-12-01T11:00:00Z").prompt(brief).save()
    sync()
    source.title("Coupons").save()
    sync()
    assert column("SELECT title FROM sessions") == ["Coupons"] * 3
    assert [entry["title"] for entry in home.json("handoff", "list")["sessions"]] == ["Coupons"] * 3
    home.run("forget", "a", "--yes")
    assert column("SELECT title FROM sessions ORDER BY session_id") == [
        "Continues Claude Code a",
        "Continues Codex b",
    ]
