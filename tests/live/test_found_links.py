"""The real agents hand work over by their own means, and one sync finds the links."""

import json
import re
import shlex
import time

import pytest

from tests.live.rig.agents.agent import environment_for
from tests.live.rig.script import Call
from tests.live.rig.terminal import ENTER
from tests.support import rules

pytestmark = pytest.mark.live

TASK = "Plan how to round the cart."
PLAN = "# Round the total\n\nRound the sum in cart.py to cents, and have Codex review it.\n"
REVIEW = "Review the rounding in cart.py and report any mistake."
LINKS = (
    "SELECT source_session_id, target_session_id, evidence, kind FROM handoffs ORDER BY linked_at"
)


def test_a_plan_in_a_cleared_context_and_the_codex_that_it_starts_are_linked(
    home, project, model, claude, codex
):
    def write_the_plan(_):
        [path] = set(re.findall(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(model.requests)))
        return [[Call("Write", {"file_path": path, "content": PLAN})], [Call("ExitPlanMode", {})]]

    start_codex = Call("Bash", {"command": f"codex exec {shlex.quote(REVIEW)} < /dev/null"})
    model.script = {
        "Implement the following plan": [[start_codex], ["Codex found no mistake."]],
        TASK: write_the_plan,
        REVIEW: [["The rounding is sound."]],
    }
    rules.install(home, "found", 'e.handoff.evidence in ["runtime", "command"]')
    settings = json.dumps({"showClearContextOnPlanAccept": True, "disableAutoMode": "disable"})
    arguments = ("--settings", settings, "--permission-mode", "plan", TASK)

    with claude.open(*arguments, **environment_for(home, claude, codex)) as terminal:
        terminal.wait_for("1. Yes, clear context")
        # The dialog ignores keys for a moment after it opens.
        time.sleep(1)
        [planner] = claude.session_ids()
        terminal.press(ENTER)
        terminal.wait_for("Codex found no mistake.")
    [builder] = claude.session_ids() - {planner}
    [reviewer] = codex.session_ids()

    home.run("sync")

    assert rows(home, LINKS) == [
        (planner, builder, "runtime", "continuation"),
        (builder, reviewer, "command", "delegation"),
    ]
    assert rules.alerted("found") == sorted([builder, reviewer])


def test_a_session_that_codex_imports_is_linked_once_work_goes_on(home, model, claude, codex):
    model.script = {TASK: [["Round it to cents."]], REVIEW: [["The rounding is sound."]]}
    with claude.open(TASK) as terminal:
        terminal.wait_for("Round it to cents.")
    with codex.open() as terminal:
        terminal.wait_for("~/shop")
        terminal.wait_for("for shortcuts")
        terminal.submit("/import")
        terminal.wait_for("Import selected")
        terminal.press(ENTER)
        terminal.wait_for("Import finished: 1 imported")
    [original], [copy] = claude.session_ids(), codex.session_ids()
    home.run("endpoint", "codex", "sync")
    assert rows(home, LINKS) == []

    with codex.open("resume", copy, REVIEW) as terminal:
        terminal.wait_for("The rounding is sound.")
    home.run("endpoint", "codex", "sync")

    assert rows(home, LINKS) == [(original, copy, "runtime", "continuation")]
    assert (original,) in rows(home, "SELECT session_id FROM sessions")


def rows(home, sql):
    return [tuple(row.values()) for row in home.query(sql)]
