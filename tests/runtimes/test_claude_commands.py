"""Whether Claude Code ran a command, and how the command and the turn ended."""

import pytest

from tests.runtimes.reading import read, sources, sql, sync
from tests.runtimes.test_claude_prompts import by_hook, by_otlp
from tests.runtimes.test_splits import assert_same_when_split
from tests.support.claude import ClaudeSession

COMMANDS = (
    "SELECT command, exit_code, failed FROM facts WHERE category = 'command' ORDER BY position"
)


def notification(task_id, status, summary):
    fields = (
        f"<task-id>{task_id}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>"
    )
    return f"<task-notification>\n{fields}\n</task-notification>"


def in_background(session, command, task_id):
    output = f"Command running in background with ID: {task_id}."
    session.tool("Bash", {"command": command}, output, toolUseResult={"backgroundTaskId": task_id})
    return session


@pytest.mark.parametrize("version", ["1.0.120", "2.1.200"])
@pytest.mark.parametrize(
    "error",
    [
        "Permission for this action was denied by the Claude Code auto mode classifier.",
        "This command requires approval",
        "Permission to use Bash has been denied because Claude Code is running in don't ask mode.",
        "Claude requested permissions to use Bash, but you haven't granted it yet.",
        "PreToolUse:Bash hook error: [guard.sh]: not here",
        "ls in '/etc' was blocked. For security, Claude Code may only list files in the project.",
        "<tool_use_error>Cancelled: parallel tool call Bash(make) errored</tool_use_error>",
    ],
)
def test_a_refused_command_did_not_run(home, version, error):
    ClaudeSession(home).tool("Bash", {"command": "x"}, error, failed=True, version=version).save()
    got = read()
    assert (got.of("tool.failed", "command"), got.of("command", "command")) == (["x"], [])


@pytest.mark.parametrize(
    ("version", "error", "ran"),
    [
        ("2.1.200", "Our policy forbids this.", False),
        ("2.1.200", "Exit code 1\nPermission to use the shed denied", True),
        ("2.1.200", "Command timed out after 2m", True),
        ("1.0.120", "fatal: not a repository", True),
    ],
)
def test_an_error_without_a_code_is_a_refusal_in_releases_that_give_codes(
    home, version, error, ran
):
    ClaudeSession(home).tool("Bash", {"command": "x"}, error, failed=True, version=version).save()
    assert read().of("command", "failed") == ([True] if ran else [])


def test_a_refusal_that_a_hook_or_otlp_reports_is_no_command():
    call = {"tool_name": "Bash", "tool_use_id": "t", "tool_input": '{"command": "x"}'}
    error = "This command requires approval"
    for events in (
        by_hook("PermissionDenied", reason=error, **call),
        by_hook("PostToolUseFailure", error=error, **call),
        by_otlp("tool_result", success="false", error=error, **call),
    ):
        assert [(event.action, event.command) for event in events if event.failed] == [
            ("tool.failed", "x")
        ]


def test_a_refused_mcp_call_was_not_invoked(home):
    error = "Permission to use mcp__shop__sell has been denied."
    ClaudeSession(home).mcp("shop", "sell", {}, error, failed=True).save()
    got = read()
    assert (got.of("tool.failed", "mcp_tool"), got.of("mcp", "mcp_tool")) == (["sell"], [])


def test_a_background_command_gets_its_exit_code_when_it_ends(home):
    session = ClaudeSession(home).prompt("Go")
    for name in ("test", "lint", "serve", "build", "docs"):
        in_background(session, f"make {name}", name)
    session.tool("Monitor", {"command": "tail -f log"}, "Started", toolUseResult={"taskId": "m"})
    session.save()
    sync()
    assert [row[1:] for row in sql(COMMANDS)] == [(None, False)] * 6

    failed = 'Background command "Not (exit code 9)" failed with exit code 2'
    session.queue("enqueue", notification("test", "failed", failed))
    session.user(
        notification("lint", "completed", 'Background command "L" completed (exit code 0)')
    )
    session.queued(notification("m", "failed", 'Monitor "M" script failed (exit 3)'))
    session.user(notification("serve", "killed", 'Background command "S" was stopped'))
    ended = "<status>failed</status>\n<exit_code>4</exit_code>\n"
    session.tool("TaskOutput", {"task_id": "build"}, "<status>running</status>")
    session.tool("TaskOutput", {"task_id": "build"}, f"{ended}<output>\nNo rule\n</output>")
    session.tool("BashOutput", {"bash_id": "docs"}, f"{ended}<stderr>\nNo page\n</stderr>").save()
    sync()
    assert sql(COMMANDS) == [
        ("make test", 2, True),
        ("make lint", 0, False),
        ("make serve", None, False),
        ("make build", 4, True),
        ("make docs", 4, True),
        ("tail -f log", 3, True),
    ]
    assert read().of("command", "output")[3:5] == ["No rule", "No page"]
    assert_same_when_split(*sources())


def test_a_failed_turn_is_an_error_and_a_retry_that_succeeds_is_not(home):
    session = ClaudeSession(home).prompt("Go")
    session.record("system", subtype="api_error", retryAttempt=1, maxRetries=10).reply()
    session.model = "<synthetic>"
    errors = ["Claude AI usage limit reached|1760000000", "You've hit your limit · resets 2pm"]
    session.reply(errors[0]).reply(errors[1]).reply("Come back later", error="rate_limit")
    session.reply("No response requested.", isApiErrorMessage=True).save()
    assert read().of("session.error", "message_text") == [*errors, "Come back later"]
