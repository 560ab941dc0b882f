"""One task goes from the real Claude Code to the real Codex and back, and `sync` sees it all."""

import pytest

from tests.live.rig.script import Call

pytestmark = pytest.mark.live

TASK = "Fix the rounding in the cart."
TYPED_DURING_A_COMMAND = "Keep two decimals."
TO_CODEX = "Carry on with the rounding."
BACK_TO_CLAUDE = "Review the change."
TYPED_DURING_THE_LAST_REPLY = "Check the refunds too."

# The limit ends the loop even if the test fails before it makes the file.
SLOW_COMMAND = "touch started; timeout 60 sh -c 'until [ -e finish ]; do sleep 0.1; done'"
PLAN_IN_JAVASCRIPT = """await tools.update_plan({
  plan: [
    {step: 'Fix rounding', status: 'completed'},
    {step: 'Add a test', status: 'in_progress'},
  ],
});"""
SCRIPT = {
    TASK: [
        [Call("ToolSearch", {"query": "select:TaskCreate,TaskUpdate"})],
        [Call("TaskCreate", {"subject": "Fix rounding", "description": "Round to cents."})],
        [Call("TaskCreate", {"subject": "Add a test", "description": "Cover half a cent."})],
        [Call("TaskUpdate", {"taskId": "1", "status": "in_progress"})],
        [Call("Bash", {"command": SLOW_COMMAND})],
    ],
    TYPED_DURING_A_COMMAND: [["Two decimals it is."]],
    TO_CODEX: [[Call("exec", PLAN_IN_JAVASCRIPT)], ["The total is rounded."]],
    BACK_TO_CLAUDE: [["The change is sound."]],
    TYPED_DURING_THE_LAST_REPLY: [["The refunds are sound."]],
}


def test_a_task_handed_to_codex_and_back_is_linked_with_its_to_dos_and_queued_prompts(
    home, project, model, claude, codex
):
    model.script = SCRIPT

    with claude.open(TASK) as terminal:
        terminal.wait_until((project / "started").exists, "the command to start")
        terminal.submit(TYPED_DURING_A_COMMAND)
        terminal.wait_for("Queued")
        (project / "finish").touch()
        terminal.wait_for("Two decimals it is.")
    [first] = claude.session_ids()

    to_codex = f"{TO_CODEX}\n\n[beacon-handoff from=claude session={first}]"
    with codex.open(to_codex) as terminal:
        terminal.wait_for("The total is rounded.")
    [second] = codex.session_ids()

    back_to_claude = f"{BACK_TO_CLAUDE} [beacon-handoff from=codex_cli session={second}]"
    with claude.open() as terminal:
        terminal.wait_for("for shortcuts")
        with model.paused():
            terminal.submit(back_to_claude)
            terminal.wait_until(lambda: model.has_received(BACK_TO_CLAUDE), "the request")
            terminal.submit(TYPED_DURING_THE_LAST_REPLY)
            terminal.wait_for("Queued")
        terminal.wait_for("The refunds are sound.")
    [third] = claude.session_ids() - {first}

    home.run("sync")

    assert rows(
        home,
        "SELECT source_harness, source_session_id, target_harness, target_session_id"
        " FROM handoffs ORDER BY linked_at",
    ) == [
        ("claude_code", first, "codex_cli", second),
        ("codex_cli", second, "claude_code", third),
    ]
    assert rows(
        home,
        "SELECT session_id, action, message_text FROM facts"
        " WHERE action LIKE 'todo.%' ORDER BY timestamp",
    ) == [
        (first, "todo.item_updated", "- [pending] #1 Fix rounding"),
        (first, "todo.item_updated", "- [pending] #2 Add a test"),
        (first, "todo.item_updated", "- [in_progress] #1"),
        (second, "todo.updated", "- [completed] Fix rounding\n- [in_progress] Add a test"),
    ]
    assert rows(
        home,
        "SELECT session_id, prompt_text FROM facts"
        " WHERE action = 'prompt.submitted' ORDER BY timestamp",
    ) == [
        (first, TASK),
        (first, TYPED_DURING_A_COMMAND),
        (second, to_codex),
        (third, back_to_claude),
        (third, TYPED_DURING_THE_LAST_REPLY),
    ]


def rows(home, sql):
    return [tuple(row.values()) for row in home.query(sql)]
