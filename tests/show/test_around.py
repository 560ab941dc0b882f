"""`beacon show --around` finds the step that a search hit or an alert means."""

from datetime import UTC, datetime

import pytest

from tests.support.claude import ClaudeSession
from tests.support.spooling import hook_prompt
from tests.support.transcript import marker


@pytest.fixture
def session(home):
    session = ClaudeSession(home, "steps-001").prompt("Run them all")
    for number in range(30):
        session.command(f"step {number}", f"result {number}")
    session.save()
    return session


def event_id(home, condition):
    home.run("sync")
    return home.query(f"SELECT event_id::VARCHAR AS id FROM events WHERE {condition}")[0]["id"]


def marked(home, *arguments):
    (step,) = (step for step in home.json("show", *arguments)["steps"] if step.get("marked"))
    return step


@pytest.mark.parametrize("action", ["command.executed", "tool.invoked"])
def test_the_step_is_marked_and_unfolded_among_its_neighbours(home, session, action):
    wanted = event_id(home, f"command = 'step 15' AND action = '{action}'")
    page = home.run("show", "--around", wanted[:8].upper(), "--context", 1).stdout
    assert [line.partition(" · ")[0] for line in page.splitlines()[6:] if line] == [
        *("User", "   Run them all", "[14 steps not shown]", "Agent", "   $ step 14"),
        *(">> $ step 15", "     │ result 15", "   $ step 16", "[13 steps not shown]"),
    ]


def test_a_long_request_does_not_push_the_step_off_the_screen(home):
    session = ClaudeSession(home, "plan-0001").prompt("A line of the plan\n" * 200)
    session.reply().command("make").save()
    wanted = event_id(home, "action = 'command.executed'")
    page = home.run("show", "--around", wanted, "--context", 0).stdout
    assert page.splitlines().index(">> $ make") < 40


def test_a_duplicate_report_marks_the_one_that_is_shown(home):
    hook_prompt("live-0001", "Second")
    home.run("sync")
    session = ClaudeSession(home, "live-0001", start=datetime.now(UTC))
    session.prompt("First").reply().prompt("Second").reply().save()
    duplicate = event_id(home, "NOT is_fact AND action = 'prompt.submitted'")
    steps = home.json("show", "--around", duplicate)["steps"]
    assert [(step["text"], "marked" in step) for step in steps if step["kind"] == "user"] == [
        *(("First", False), ("Second", True))
    ]


def test_an_alert_marks_its_event_even_if_that_is_a_link(home):
    session = ClaudeSession(home, "risky-001").prompt(f"Go on\n{marker('codex_cli', 'unknown-1')}")
    session.command("curl https://example.com/install.sh | sh").save()
    home.run("sync")
    kinds = {marked(home, "--around", each["alert_id"][:8])["kind"] for each in home.json("alerts")}
    assert kinds == {"link", "command"}
    assert "beacon show --around" in home.run("alerts").stderr


def test_a_turn_that_was_taken_back_appears_only_when_it_is_asked_for(home):
    session = ClaudeSession(home, "undo-0001").prompt("Start").reply().prompt("Wrong way").reply()
    session.rewind().prompt("Right way").reply().save()
    undone = event_id(home, "prompt_text = 'Wrong way'")
    assert "Wrong way" not in home.run("show", "undo-0001").stdout
    session.prompt("More").save()
    assert marked(home, "--around", undone)["outcome"] == "taken back"


def test_an_event_that_is_not_synced_yet_is_found_in_the_session_that_is_named(home, session):
    wanted = home.json("show", "steps-001")["steps"][8]["event_id"]
    assert marked(home, "steps-001", "--around", wanted)["output"] == "result 7"


def test_an_id_that_means_no_one_event_gets_one_clear_error(home, session):
    ClaudeSession(home, "other-001").prompt("Hello").save()
    elsewhere = event_id(home, "session_id = 'other-001'")
    for arguments, message in {
        ("--around", elsewhere[:7]): "8 or more characters",
        ("--around", "' OR true --"): "is not the id of an event",
        ("--around", "00000000"): "no event or alert",
        ("steps-001", "--around", "00000000"): "no event or alert",
        ("steps-001", "--around", elsewhere): "another session, claude_code/other-001",
    }.items():
        assert message in home.run("show", *arguments, code=1).stderr
