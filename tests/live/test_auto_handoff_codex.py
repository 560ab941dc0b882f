"""The real Codex, with scripted usage figures: a save and the block, and a save at compaction."""

import contextlib
import json
import shlex

import pytest

from tests.live.rig.dialects.openai_responses import Filled
from tests.live.rig.isolation import require_isolation
from tests.live.rig.terminal import ENTER

pytestmark = pytest.mark.live

WINDOW = 258_400
PICKUP = "beacon handoff prime shop"


def test_codex_saves_once_at_the_threshold_and_is_blocked_until_unblocked(
    home, project, codex, model
):
    def touching(name, tokens):
        return [
            [codex.shell_call(f"touch {name}"), Filled(tokens)],
            [f"Tried {name}.", Filled(tokens)],
        ]

    home.configure(f"[auto_handoff.thresholds]\n{WINDOW} = 100_000\n")
    model.script = {
        "Stay under": touching("under", 90_000),
        "Go over": [[codex.shell_call("touch over"), Filled(95_000)], ["Over.", Filled(120_000)]],
        "Be refused": touching("refused", 121_000),
        "Be let through": touching("through", 122_000),
        "Pick up": [[codex.shell_call(PICKUP)], ["Picked up."]],
    }

    with installed(home, codex), codex.open_with("Stay under") as terminal:
        codex.review_hooks(terminal, trust=True)
        terminal.wait_for("Tried under.")
        terminal.submit("Go over")
        terminal.wait_for("Beacon saved a handoff")
        [note] = notes(home)
        assert "Go over" in note.read_text()

        terminal.submit("Be refused")
        terminal.wait_for("Tried refused.")
        assert model.has_received("Tell the user to start a new session")
        assert model.has_received(PICKUP)
        status = home.json("handoff", "auto", "status", cwd=project)
        assert (status["blocked"], status["window"], status["tokens"]) == (True, WINDOW, 121_040)

        # From another folder, so that only the shell's variables can say which session it is.
        terminal.press("!")
        terminal.wait_for("Shell mode")
        terminal.submit("cd / && beacon handoff auto unblock")
        terminal.wait_for(f"The tools of {status['session_id']} are not blocked")
        terminal.submit("Be let through")
        terminal.wait_for("Tried through.")

        terminal.submit("/new")
        terminal.wait_for("Use current Git worktree")
        terminal.press(ENTER)
        terminal.wait_until(lambda: "Tried through." not in terminal.text, "a new session")
        terminal.submit("Pick up")
        terminal.wait_for("Picked up.")
        primed = [said for said in map(json.dumps, model.requests) if "Said after the cut" in said]
        assert "Go over" in primed[0]
        assert "Be let through" in primed[0].partition("Said after the cutoff")[2]

    made = {name for name in ("under", "over", "refused", "through") if (project / name).exists()}
    assert made == {"under", "over", "through"}
    assert notes(home) == [note]
    home.run("sync")
    [link] = home.query("SELECT * FROM handoffs")
    assert link["source_session_id"] == status["session_id"]


def test_codex_saves_before_each_compaction_and_blocks_nothing(home, project, codex, model):
    model.script = {
        "Round the total": [["Rounded."]],
        "Fill the window": [["Filled.", Filled(250_000)]],
        "Carry on": [[codex.shell_call("touch after")], ["Carried on."]],
    }

    with installed(home, codex), codex.open_with("Round the total") as terminal:
        codex.review_hooks(terminal, trust=True)
        terminal.wait_for("Rounded.")
        terminal.wait_until(lambda: "esc to interrupt" not in terminal.text, "the turn's end")
        terminal.submit("/compact")
        terminal.wait_for("Context compacted")
        [first] = notes(home)
        assert "Round the total" in first.read_text()

        terminal.submit("Fill the window")
        terminal.wait_for("Filled.")
        terminal.wait_until(lambda: "esc to interrupt" not in terminal.text, "the turn's end")
        assert notes(home) == [first]
        # Codex compacts by itself before this turn.
        terminal.submit("Carry on")
        terminal.wait_for("Carried on.")

    assert "Fill the window" in notes(home)[1].read_text()
    assert len(notes(home)) == 2
    assert (project / "after").exists()


def test_codex_reports_less_than_a_million_tokens_even_when_set_to_that(
    home, project, codex, model
):
    model.script = {"Hello": [["Hello there."]]}

    with codex.open("-c", "model_context_window=1000000", "Hello") as terminal:
        terminal.wait_for("Hello there.")

    status = home.json("handoff", "auto", "status", cwd=project)
    assert (status["window"], status["threshold"]) == (828_400, None)


@contextlib.contextmanager
def installed(home, codex):
    require_isolation()
    # Codex runs commands in a login shell, which sets PATH afresh.
    home.write(".profile", f"export PATH={shlex.quote(codex.environment()['PATH'])}\n")
    before = codex.settings()
    home.run("endpoint", "install", "--harness", "codex", "--service", "none", "--auto-handoff")
    yield
    parts = {
        part["kind"]: part
        for part in home.json("endpoint", "status")["harnesses"]
        if part["harness"] == "codex_cli"
    }
    for kind in ("hooks", "auto_handoff"):
        assert (parts[kind]["state"], parts[kind]["detail"]) == ("installed", None)
    home.run("endpoint", "uninstall")
    assert codex.settings() == before


def notes(home):
    return sorted(home.beacon_folder.glob("notes/shop/0*.md"))
