"""The automatic handoff in the real Claude Code, as `endpoint install` sets it up."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.live.rig.dialects.anthropic_messages import Filled, conversation
from tests.live.rig.isolation import require_isolation
from tests.live.rig.script import Call

pytestmark = pytest.mark.live

SOURCE = Path(__file__).parents[2] / "runtimes/claude/auto-handoff-plugin"
INSTALLED = ".claude/skills/beacon-auto-handoff"
FOCUS_THE_BAND = "\x18\t"

SMALL_TASK = "Look at the cart."
LARGE_TASK = "Fix the rounding."
DECISION = "We round half to even, because the bank does."
DRAFTING = "Write the handoff that lets a fresh session"
AFTER_COMPACTION = "This session is being continued"
PICK_UP = "Pick up shop from Beacon's handoff."
DRAFT = """# Handoff: Totals are rounded to cents

## Where we are

The total is rounded. No test has run.

## What we decided

- Use Decimal, because floats drift.

## Next step

Cover half a cent with a test.
"""
SCRIPT = {
    DRAFTING: [[DRAFT]],
    PICK_UP: [[Call("Bash", {"command": "touch primed"})], ["I have picked it up."]],
    SMALL_TASK: [["The cart is small.", Filled(299_999)]],
    LARGE_TASK: [["The rounding is fixed.", Filled(300_000)]],
    DECISION: [
        [Call("Bash", {"command": "touch worked"}), Filled(301_000)],
        ["That is all for now.", Filled(302_000)],
    ],
}


@pytest.fixture(autouse=True)
def installed(home, claude, model):
    require_isolation()
    model.script = dict(SCRIPT)
    home.run("endpoint", "install", "--auto-handoff", "--harness", "claude", "--service", "none")


def run(claude, project, *arguments):
    done = subprocess.run(
        [claude.package.executable, *arguments],
        cwd=project,
        env=claude.environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def notes(home):
    found = home.beacon_folder.glob("notes/shop/*.md")
    return [path.read_text() for path in sorted(found) if path.name != "DECISIONS.md"]


def sent_with(model, prompt):
    """All that the model was told in the first request of the main loop that holds the prompt."""
    texts = (
        "\n".join(text for _, text in conversation(request))
        for request in model.requests
        if request.get("tools")
    )
    return next(text for text in texts if prompt in text)


def test_the_plugin_is_valid_and_passes_its_own_tests(home, project, claude):
    for folder in (SOURCE, home.path / INSTALLED):
        assert "✔ Validation passed\n" in run(claude, project, "plugin", "validate", folder)
    assert " 0 fail" in run(claude, project, "plugin", "test", SOURCE)


def test_a_full_session_is_saved_blocked_and_picked_up_with_a_late_decision(
    home, project, model, claude
):
    with claude.open(SMALL_TASK) as terminal:
        terminal.wait_for("The cart is small.")
        terminal.submit("/auto-handoff")
        terminal.wait_for("Threshold: 300,000 (armed)")
        assert notes(home) == []
        [old] = claude.session_ids()

        terminal.submit(LARGE_TASK)
        terminal.wait_for("Handoff saved")
        terminal.submit(DECISION)
        terminal.wait_for("That is all for now.")
        assert not (project / "worked").exists()
        assert model.has_received("this pickup line: /prime shop")

        terminal.press(FOCUS_THE_BAND)
        terminal.press("c")
        terminal.wait_for("I have picked it up.")
        assert (project / "primed").exists()
        assert "Handoff saved" not in terminal.text
    [new] = claude.session_ids() - {old}

    [note] = notes(home)
    assert "The rounding is fixed." in sent_with(model, DRAFTING)
    assert DECISION not in note
    told = sent_with(model, PICK_UP)
    assert note.strip() in told
    assert DECISION in told.partition("## Said after the cutoff")[2]
    assert LARGE_TASK not in told

    home.run("sync")
    assert home.query("SELECT source_session_id, target_session_id, verified FROM handoffs") == [
        {"source_session_id": old, "target_session_id": new, "verified": True}
    ]
    lineage = home.query(
        "SELECT session_id, title FROM lineage JOIN sessions USING (session_id) ORDER BY depth"
    )
    assert [tuple(row.values()) for row in lineage] == [(old, SMALL_TASK), (new, PICK_UP)]
    brief = Path(home.run("handoff", "export", new).stdout.strip()).read_text()
    assert f"- Title: `{SMALL_TASK}`" in brief
    assert DECISION in brief


def test_unblock_gives_the_tools_back(project, claude):
    with claude.open(LARGE_TASK) as terminal:
        terminal.wait_for("Handoff saved")
        terminal.submit("/auto-handoff unblock")
        terminal.wait_for("Tools are not blocked")
        terminal.submit(DECISION)
        terminal.wait_for("That is all for now.")
    assert (project / "worked").exists()


def test_compact_saves_first_and_blocks_nothing(home, project, model, claude):
    with claude.open(SMALL_TASK) as terminal:
        terminal.wait_for("The cart is small.")
        with model.paused():
            terminal.submit("/compact Keep the prices.")
            terminal.wait_until(lambda: model.has_received(DRAFTING), "the fork")
            terminal.wait_for("Writing a handoff")
            assert not model.has_received("Keep the prices.")
        terminal.wait_until(lambda: model.has_received("Keep the prices."), "the compaction")
        [note] = notes(home)
        assert "Use Decimal" in note
        terminal.wait_for("Compacted")
        terminal.submit("/next")
        terminal.wait_until(lambda: len(notes(home)) == 2, "a save of the compacted session")
        terminal.submit(DECISION)
        terminal.wait_for("That is all for now.")
    assert (project / "worked").exists()


def test_an_automatic_compaction_in_the_middle_of_a_turn_saves_first(home, model, claude):
    model.script[LARGE_TASK] = [[Call("Bash", {"command": "true"}), Filled(990_000)], ["Done."]]
    with claude.open(SMALL_TASK) as terminal:
        terminal.wait_for("The cart is small.")
        terminal.submit(LARGE_TASK)
        terminal.wait_for("Handoff saved")
        terminal.wait_until(lambda: model.has_received(AFTER_COMPACTION), "the compaction")
    [note] = notes(home)
    assert "Use Decimal" in note
    assert AFTER_COMPACTION not in sent_with(model, DRAFTING)


def test_next_refuses_an_empty_session_and_a_malformed_draft_gives_way_to_the_brief(
    home, model, claude
):
    model.script[DRAFTING] = [["I would rather not."]]
    with claude.open() as terminal:
        terminal.wait_for("for shortcuts")
        terminal.submit("/auto-handoff")
        terminal.wait_for("Context: 0 of 1,000,000")
        terminal.submit("/next")
        terminal.wait_for("nothing to hand off")
        terminal.submit(SMALL_TASK)
        terminal.wait_for("The cart is small.")
        terminal.submit("/next")
        terminal.wait_for("Saved Beacon's own brief")
        terminal.submit("/clear")
        terminal.wait_until(lambda: "own brief" not in terminal.text, "the band to go")
        terminal.submit("/auto-handoff now")
        terminal.wait_for("Nothing was saved")
    [note] = notes(home)
    assert SMALL_TASK in note


def test_a_run_with_no_terminal_saves_before_it_exits(home, project, claude):
    run(claude, project, "-p", LARGE_TASK)
    [note] = notes(home)
    assert "Use Decimal" in note


def test_a_long_handoff_reaches_the_model_whole(home, project, model, claude):
    home.run("handoff", "save", "--file", home.write("draft.md", DRAFT), "--slug", "s", cwd=project)
    decisions = "".join(f"- Price {n} stays, because it was agreed.\n" for n in range(6000))
    with (home.beacon_folder / "notes/shop/DECISIONS.md").open("a") as file:
        file.write(decisions)
    with claude.open() as terminal:
        terminal.wait_for("for shortcuts")
        terminal.submit("/prime shop")
        terminal.wait_for("I have picked it up.")
    assert home.run("handoff", "prime", "shop").stdout.partition("\n")[2].strip() in sent_with(
        model, PICK_UP
    )


def test_with_beacon_gone_the_session_goes_on_and_the_band_says_why(home, project, claude):
    gone = json.dumps(str(home.path / "gone/beacon"))
    home.write(
        f"{INSTALLED}/hooks/command.ts",
        f"export const program = {gone}\nexport const variables = {{}}\n",
    )
    with claude.open(LARGE_TASK) as terminal:
        terminal.wait_for("Handoff failed: cannot run")
        terminal.submit(DECISION)
        terminal.wait_for("That is all for now.")
    assert (project / "worked").exists()
