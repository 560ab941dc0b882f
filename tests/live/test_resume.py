"""`handoff resume` takes one task through five real agents, and reopens four of them."""

import contextlib
import json
import re
from itertools import pairwise

import pytest

from tests.live.rig.terminal import ENTER, Terminal

pytestmark = pytest.mark.live

TASK = "Fix the rounding in the cart."
FOLLOW_UP = "Where were we?"


def test_a_task_crosses_five_agents_by_verified_hops_and_the_first_four_reopen(
    home, project, model, claude, codex, opencode, cline, gemini
):
    agents = {
        "claude_code": claude,
        "codex_cli": codex,
        "opencode": opencode,
        "cline": cline,
        "gemini_cli": gemini,
    }

    @contextlib.contextmanager
    def resume(session, agent, *options):
        command = ["beacon", "handoff", "resume", session, *options, "--yes"]
        with Terminal([*command, "--", *agent.own_arguments], project, agent.environment()) as ui:
            yield ui
            agent.quit(ui)

    model.script = {TASK: [[last_words("claude_code")]]}
    with claude.open(TASK) as terminal:
        terminal.wait_for(last_words("claude_code"))
    sessions = {"claude_code": only_session(home, "claude_code")}
    # This leaves a pattern in git's excludes, which must not hide Gemini's brief from it.
    home.run("handoff", "export", sessions["claude_code"], "--in-project")

    for source, target in pairwise(agents):
        model.requests.clear()
        model.script = {"[beacon-handoff": reading_the_brief(agents[target], last_words(target))}
        with resume(sessions[source], agents[target], "--agent", target) as terminal:
            if target == "opencode":
                terminal.wait_for("Access external directory")
                terminal.wait_for("Allow once")
                terminal.press(ENTER)
            terminal.wait_for(last_words(target))
        # Only the brief holds these words: the prompt does not.
        assert model.has_received(last_words(source)), f"{target} did not read its brief"
        sessions[target] = only_session(home, target)

    for harness in list(agents)[:4]:
        model.requests.clear()
        model.script = {FOLLOW_UP: [["Back at the rounding."]]}
        with resume(sessions[harness], agents[harness]) as terminal:
            terminal.wait_for(last_words(harness))
            terminal.submit(FOLLOW_UP)
            terminal.wait_for("Back at the rounding.")
        assert model.has_received(last_words(harness)), f"{harness} lost its conversation"
        assert only_session(home, harness) == sessions[harness]

    lineage = home.run("handoff", "lineage", sessions["claude_code"], "--format", "json")
    [chain] = json.loads(lineage.stdout)
    assert [
        (link["source_session_id"], link["target_session_id"], link["verified"])
        for link in chain["links"]
    ] == [(*hop, True) for hop in pairwise(sessions.values())]


def last_words(harness):
    return f"The turn of {harness.replace('_', ' ')} is over."


def reading_the_brief(agent, answer):
    def replies(prompt):
        path = re.search(r"brief at (.+?) \(beacon-brief", prompt)[1]
        return [[agent.read_call(path)], [answer]]

    return replies


def only_session(home, harness):
    home.run("sync")
    [row] = home.query(f"SELECT DISTINCT session_id FROM facts WHERE harness = '{harness}'")
    return row["session_id"]
