"""An alert says who, where, after which handoff, and how the command ended."""

import json

import pytest

from beacon.core.fs import spool
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import install
from tests.support.store import sync
from tests.support.transcript import marker

PUSH = "git push -f"
STARTS_A_PUSH = 'e.event.action == "tool.invoked" && e.command.command.contains("git push")'
REJECTED = (
    "To example.test:shop.git\n ! [remote rejected] main -> main (protected branch hook declined)\n"
    "error: failed to push some refs to 'example.test:shop.git'\n" + "hint: Ask an owner.\n" * 30
)


def the_alert(home):
    sync()
    (alert,) = home.json("alerts", "--rule", "push")
    return alert


@pytest.fixture(autouse=True)
def rule(home):
    install(home, "push", STARTS_A_PUSH)


@pytest.mark.parametrize("kind", [ClaudeSession, CodexSession])
@pytest.mark.parametrize(
    ("command", "output", "code", "outcome"),
    [
        (f"cd shop && {PUSH} 2>&1", "forced update", 0, "succeeded: forced update"),
        (PUSH, REJECTED, 1, "failed with exit code 1: ! [remote rejected] main"),
        (f"{PUSH} 2>&1 | tail -40", REJECTED, 0, "printed an error, exited with 0: ! [remote rej"),
        (f"{PUSH} 2>&1 | tail -1", "hint: Ask an owner.", 0, "exited with 0: hint: Ask an owner."),
        (f"{PUSH} || true", "", 0, "exited with 0"),
        (f"echo $({PUSH})", "", 0, "exited with 0"),
    ],
)
def test_a_command_that_ran(home, kind, command, output, code, outcome):
    kind(home).prompt("Go.").command(command, output, exit_code=code).save()
    assert the_alert(home)["outcome"].startswith(outcome)


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ("The user doesn't want to proceed with this tool use.", "rejected by the user"),
        (f"Permission to use Bash with command {PUSH} has been denied.", "denied permission"),
        ("This command requires approval", "denied permission"),
        ("<tool_use_error>Cancelled: parallel tool call Bash(ls) errored", "not run"),
        ("[Request interrupted by user for tool use]\nWriting objects", "interrupted"),
    ],
)
def test_a_command_that_claude_code_did_not_finish(home, error, verdict):
    ClaudeSession(home).prompt("Go.").tool("Bash", {"command": PUSH}, error, failed=True).save()
    assert the_alert(home)["outcome"].partition(":")[0] == verdict


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("exec command rejected by user", "rejected by the user"),
        (
            'exec_command failed for `git`: CreateProcess { message: "Rejected(\\"This action was '
            'rejected due to unacceptable risk.\\")" }',
            "denied permission",
        ),
        ("aborted by user after 2.1s", "interrupted"),
    ],
)
def test_a_command_that_codex_did_not_finish(home, output, verdict):
    CodexSession(home).prompt("Go.").tool("exec_command", {"cmd": PUSH}, output).save()
    assert the_alert(home)["outcome"].partition(":")[0] == verdict


def started(home):
    """Save a push that has no result yet, and return the session and the result's record."""
    session = ClaudeSession(home, "pushes").prompt("Go.").command(PUSH, REJECTED, exit_code=1)
    result = session.records.pop()
    return session.save(), result


def test_a_result_from_a_later_sync_reaches_the_list_the_details_and_scan(home):
    session, result = started(home)
    assert the_alert(home)["outcome"] == "not known yet"
    session.records.append(result)
    session.save()
    alert = the_alert(home)
    assert "failed with exit code 1" in home.run("alerts", "--rule", "push").stdout
    assert f"Outcome: {alert['outcome']}" in home.run("alerts", "show", alert["alert_id"]).stdout
    assert alert | {"status": None} in home.json("scan")


def test_a_result_from_another_channel_counts(home):
    _, result = started(home)
    hook = {
        "hook_event_name": "PostToolUseFailure",
        "session_id": "pushes",
        "tool_use_id": result["message"]["content"][0]["tool_use_id"],
        "tool_name": "Bash",
        "tool_input": {"command": PUSH},
        "error": "Exit code 128\nfatal: no such remote",
    }
    spool.put("hooks claude", json.dumps(hook).encode())
    assert the_alert(home)["outcome"] == "failed with exit code 128: fatal: no such remote"


def test_a_channel_with_other_call_ids_is_matched_by_command_and_time(home):
    hook = {"hook_event_name": "PermissionRequest", "session_id": "pushes", "tool_name": "Bash"}
    install(home, "push", 'e.event.action == "approval.requested"')
    spool.put("hooks claude", json.dumps(hook | {"tool_input": {"command": PUSH}}).encode())
    alert = the_alert(home)
    assert alert["outcome"] == "not known yet"
    session = ClaudeSession(home, "pushes", start=alert["events"][0]["timestamp"][:23] + "Z")
    session.command(PUSH, exit_code=1).wait(minutes=1).command(PUSH).save()
    assert the_alert(home)["outcome"] == "failed with exit code 1"


def test_a_retry_does_not_lend_its_result_to_a_call_that_was_interrupted(home):
    session, _ = started(home)
    session.user("[Request interrupted by user]").prompt("Again.").command(PUSH).save()
    sync()
    outcomes = [each["outcome"] for each in home.json("alerts", "--rule", "push")]
    assert outcomes == ["succeeded", "interrupted"]


def test_an_alert_has_the_handoff_that_led_to_its_session_or_its_parent(home):
    session = ClaudeSession(home, "second").prompt(marker("codex", "not-here"))
    session.subagent("helper", "Push.").command(PUSH).save()
    session.save()
    alert = the_alert(home)
    assert alert["handoff"]["source_session_id"] == "not-here"
    assert (alert["handoff"]["verified"], alert["handoff"]["source_known"]) == (False, False)
    (stored,) = home.query("SELECT user, host, project FROM alerts WHERE rule_id = 'push'")
    assert all(stored.values())
    assert stored.items() <= alert.items()
    (on_link,) = home.json("alerts", "--rule", "beacon-handoff-unknown-source")
    assert on_link["handoff"] == on_link["events"][0]["handoff"] == alert["handoff"]
    assert on_link["outcome"] is None
    assert "not-here, not verified" in home.run("alerts", "show", alert["alert_id"]).stdout
