"""`sync` takes in a real agent's session while the agent is still writing it."""

import pytest

pytestmark = pytest.mark.live

TASK = "Fix the rounding in the cart."
ANSWER = "The check failed on one price."
# The output is computed, so that finding it proves more than finding the command would.
SLOW_COMMAND = (
    "touch started; timeout 60 sh -c 'until [ -e finish ]; do sleep 0.1; done';"
    " echo checked $((6 * 7)); exit 3"
)
OUTPUT = "checked 42"


def test_opencode_is_synced_in_the_middle_of_a_command(home, project, model, opencode):
    model.script = {TASK: [[opencode.shell_call(SLOW_COMMAND)], [ANSWER]]}

    with opencode.open("--prompt", TASK) as terminal:
        during = sync_during_the_command(home, project, terminal)

    assert_each_step_was_taken_once(home, model, "opencode", during)


def test_cline_is_synced_in_the_middle_of_a_command(home, project, model, cline):
    model.script = {TASK: [[cline.shell_call(SLOW_COMMAND)], [ANSWER]]}

    with cline.open("-i", "--auto-approve", "false", TASK) as terminal:
        terminal.wait_for("Approve")
        terminal.press("y")
        during = sync_during_the_command(home, project, terminal)

    assert_each_step_was_taken_once(home, model, "cline", during)


def test_a_prompt_given_to_gemini_is_synced(home, model, gemini):
    model.script = {TASK: [[ANSWER]]}

    with gemini.open("-i", TASK) as terminal:
        terminal.wait_for(ANSWER)

    assert synced_steps(home) == [
        ("prompt.submitted", TASK),
        ("agent.message", ANSWER),
    ]


def sync_during_the_command(home, project, terminal):
    terminal.wait_until((project / "started").exists, "the command to start")
    steps = synced_steps(home)
    (project / "finish").touch()
    terminal.wait_for(ANSWER)
    return steps


def assert_each_step_was_taken_once(home, model, harness, during):
    assert during == [("prompt.submitted", TASK), ("tool.invoked", SLOW_COMMAND)]
    assert synced_steps(home) == [
        *during,
        ("command.executed", SLOW_COMMAND),
        ("agent.message", ANSWER),
    ]
    [result] = home.query("SELECT * FROM facts WHERE action = 'command.executed'")
    assert (result["harness"], result["exit_code"]) == (harness, 3)
    assert OUTPUT in result["output"]
    # Two calls of the model, of which the first was open during the earlier sync.
    assert home.query("SELECT input_tokens FROM sessions") == [{"input_tokens": 2 * 800}]
    assert model.has_received(OUTPUT)


def synced_steps(home):
    assert home.run("sync").stderr == ""
    steps = home.query(
        "SELECT action, coalesce(prompt_text, command, message_text) AS text FROM facts"
        " WHERE text IS NOT NULL ORDER BY timestamp"
    )
    return [(step["action"], step["text"]) for step in steps]
