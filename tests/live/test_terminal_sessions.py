"""Two real agents in one project, with no hooks, each reopen their own session."""

import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.live.rig.terminal import ENTER, Terminal
from tests.support.dashboard import Dashboard
from tests.support.waiting import eventually

pytestmark = pytest.mark.live

ANSWERS = {"Count the pears.": "Nine pears.", "Weigh the plums.": "Two kilos."}


@contextmanager
def serving(agent):
    """A server that never syncs, so that the store knows nothing."""
    command = ["beacon", "dashboard", "--no-open"]
    options = {"env": agent.environment(), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            yield Dashboard(server.stdout.readline().split()[-1], server)
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("name", "ending"), [("claude", "terminate"), ("codex", "kill"), ("gemini", "terminate")]
)
def test_two_sessions_in_one_project_each_reopen_their_own(request, project, model, name, ending):
    agent = request.getfixturevalue(name)
    model.script = {task: [[reply]] for task, reply in ANSWERS.items()}
    with ExitStack() as stack:
        site, shells = stack.enter_context(serving(agent)), {}
        for task, reply in ANSWERS.items():
            command = ["beacon", "run", name, "--", *agent.prompt_arguments, task]
            shells[task] = stack.enter_context(Terminal(command, project, agent.environment()))
            shells[task].wait_for(reply)
        eventually(lambda: all(row["title"] for row in site.terminals()))
        before = {row["session_id"]: row["title"] for row in site.terminals()}
        assert len(before) == 2
        getattr(site.process, ending)()
        site.process.wait()

        restarted = stack.enter_context(serving(agent))
        for shell, title in zip(shells.values(), before.values(), strict=True):
            shell.wait_for(f'Reopening "{title}"')
        model.script = {"Carry on from there.": [["Back at it."]]}
        for task, shell in shells.items():
            shell.clear()
            shell.wait_for(ANSWERS[task])
            model.requests.clear()
            shell.submit("Carry on from there.")
            shell.wait_for("Back at it.")
            assert [each for each in ANSWERS.values() if model.has_received(each)] == [
                ANSWERS[task]
            ]
        assert restarted.json("/api/launch/sessions")["interrupted"] == []


@pytest.mark.parametrize(("name", "command"), [("claude", "/clear"), ("codex", "/new")])
def test_a_terminal_follows_its_agent_to_a_new_session(request, project, model, name, command):
    agent = request.getfixturevalue(name)
    model.script = {task: [[reply]] for task, reply in ANSWERS.items()}
    first, second = ANSWERS
    with (
        serving(agent) as site,
        Terminal(["beacon", "run", name, "--", first], project, agent.environment()) as shell,
    ):
        shell.wait_for(ANSWERS[first])
        earlier = eventually(lambda: site.terminals()[0]["session_id"])
        shell.submit(command)
        if name == "codex":
            shell.wait_for("Use current Git worktree")
            shell.press(ENTER)
        shell.wait_until(lambda: ANSWERS[first] not in shell.text, "an empty conversation")
        shell.submit(second)
        shell.wait_for(ANSWERS[second])
        (later,) = eventually(lambda: agent.session_ids() - {earlier})
        eventually(lambda: site.terminals()[0]["session_id"] == later)
