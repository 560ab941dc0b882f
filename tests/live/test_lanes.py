"""A brief reaches the real Claude Code with no marker in a prompt, and its link is verified."""

import pytest

from tests.live.rig.script import Call
from tests.support.codex import CodexSession
from tests.support.transcript import marker

pytestmark = pytest.mark.live

SOURCE = "0b5e7c1a-52d4-4f0e-9a63-7d1c8e24b9f5"
REQUEST = "Round the cart's total to whole cents."
PROMPT = "Carry on."
ANSWER = "The total is rounded."
CONTINUE_SESSION = "mcp__beacon__continue_session"


@pytest.fixture(autouse=True)
def source(home, project):
    session = CodexSession(home, SOURCE, cwd=project, start="2025-01-06T09:00:00Z")
    session.prompt(REQUEST).reply("Half a cent is still open.").save()


def test_an_armed_brief_reaches_the_next_session_alone(home, model, claude):
    model.script = {PROMPT: [[ANSWER]]}
    install(home)
    home.run("handoff", "export", SOURCE, "--to", "claude", "--deliver", "hook")

    converse(claude, PROMPT)
    [target] = claude.session_ids()
    assert model.has_received(REQUEST)

    model.requests.clear()
    converse(claude, PROMPT)
    assert not model.has_received(REQUEST)

    assert synced_links(home) == [(SOURCE, "claude_code", target, True)]


def test_a_brief_that_the_model_asks_for_over_mcp_reaches_it(home, model, claude):
    model.script = {
        PROMPT: [
            [Call("ToolSearch", {"query": f"select:{CONTINUE_SESSION}"})],
            [Call(CONTINUE_SESSION, {"session_id": SOURCE})],
            [ANSWER],
        ]
    }
    install(home, "--mcp")

    with claude.open_with(PROMPT) as terminal:
        terminal.wait_for("Do you want to proceed?")
        assert not model.has_received(REQUEST)
        terminal.press("1")
        terminal.wait_for(ANSWER)
    [target] = claude.session_ids()

    assert model.has_received(REQUEST)
    assert synced_links(home) == [(SOURCE, "claude_code", target, True)]


def test_a_typed_marker_gives_an_unverified_link(home, model, claude):
    model.script = {PROMPT: [[ANSWER]]}
    install(home)

    converse(claude, f"{PROMPT} {marker('codex', SOURCE)}")
    [target] = claude.session_ids()

    assert not model.has_received(REQUEST)
    assert synced_links(home) == [(SOURCE, "claude_code", target, False)]


def install(home, *options):
    home.run("endpoint", "install", "--harness", "claude", "--service", "none", *options)


def converse(claude, prompt):
    with claude.open_with(prompt) as terminal:
        terminal.wait_for(ANSWER)


def synced_links(home):
    assert home.run("sync").stderr == ""
    links = home.query(
        "SELECT source_session_id, target_harness, target_session_id, verified FROM handoffs"
    )
    return [tuple(link.values()) for link in links]
