"""What people say to Hermes, its copies, its background commands and its costs."""

import json

import pytest

from tests.runtimes.logs import read
from tests.runtimes.reading import sql, sync
from tests.support.hermes import HermesSession
from tests.support.opencode import change

SKILL = '[IMPORTANT: The user has invoked the "frost" skill, so follow it.]\n\nCheck each bed.'
ARGUMENTS = "The user has provided the following instruction alongside the skill invocation: "
CRON = "[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] or report.]\n\n"
STEERING = "\n\n[OUT-OF-BAND USER MESSAGE — from the user]\nStop\n[/OUT-OF-BAND USER MESSAGE]"
SUMMARY = "[CONTEXT COMPACTION] So far"
STARTED = {"output": "Background process started", "session_id": "proc_1", "exit_code": 0}


def prompts():
    return read("hermes").of("prompt", "prompt_text", "prompt_kind")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[IMPORTANT: keep the tests] Go", [("[IMPORTANT: keep the tests] Go", "typed")]),
        (SKILL, [("/frost", "command")]),
        (f"{SKILL}\n\n{ARGUMENTS}the beds", [("/frost the beds", "command")]),
        (f"{SKILL}\n\n{ARGUMENTS}{CRON}the beds", [("/frost the beds", "command")]),
        (f"{CRON}## Script Output\nData\n\n```\n1\n```\n\nReport", [("Report", "typed")]),
        ("[Note: model was just switched from a to b.]\n\nGo", [("Go", "typed")]),
        ("Read @a\n\n--- Attached Context ---\n\nNotes", [("Read @a", "typed")]),
        (f"{SUMMARY}\n--- END OF CONTEXT SUMMARY ---\n\nGo", [("Go", "typed")]),
        (SUMMARY, []),
        ("[IMPORTANT: Background process proc_1 exited (exit code 1).]", []),
        ("[SYSTEM: MCP servers have been reloaded.]", []),
        ("[ASYNC DELEGATION COMPLETE — d1]\nDone", []),
        ("[Continuing toward your standing goal]\nGoal: Dig", []),
        ("[System: Your previous response was truncated.]", []),
        ("[System note: The previous turn was interrupted.]", []),
    ],
)
def test_only_a_persons_words_are_a_prompt(home, text, expected):
    HermesSession(home).say("user", text)
    assert prompts() == expected


def test_a_persons_words_in_a_result_are_a_prompt(home):
    session = HermesSession(home)
    session.call("clarify", {}, {"question": "Which?", "user_response": "North"})
    session.call("clarify", {}, {"question": "When?", "user_response": "[user did not respond]"})
    error = 'BLOCKED: Denied. Reason given by the user: "Keep it". Do not retry.'
    session.call("terminal", {"command": "rm a"}, {"error": error, "status": "blocked"})
    session.call("terminal", {"command": "make"}, {"output": "Made", "exit_code": 2})
    change(session.database, "UPDATE messages SET content = content || ? WHERE id = 8", STEERING)
    assert prompts() == [("> Which?\nNorth", "answer"), ("Keep it", "feedback"), ("Stop", "queued")]
    assert read("hermes").of("command", "command", "exit_code", "output") == [("make", 2, "Made")]


@pytest.mark.parametrize("is_announced", [False, True])
def test_a_background_command_gets_its_exit_code_later(home, is_announced):
    outcome = "SELECT exit_code, failed, output FROM facts WHERE action = 'command.executed'"
    session = HermesSession(home).call("terminal", {"command": "make", "background": True}, STARTED)
    sync()
    assert sql(outcome) == [(None, False, "Background process started")]
    if is_announced:
        notice = "[IMPORTANT: Background process proc_1 exited (exit code 2).\nOutput:\n1 failed]"
        session.say("user", notice)
    else:
        waited = {"status": "exited", "exit_code": 2, "output": "1 failed"}
        session.call("process", {"action": "wait", "session_id": "proc_1"}, waited)
    sync()
    assert sql(outcome) == [(2, True, "1 failed")]


def test_text_sent_to_a_process_and_scripts_are_commands(home):
    session = HermesSession(home)
    session.call("process", {"action": "submit", "data": "git push -f\n"}, {"status": "ok"})
    session.call("process", {"action": "write", "data": "ls"}, {"error": "No such process"})
    session.call("execute_code", {"code": "terminal(line)"}, {"status": "success", "output": "1"})
    assert read("hermes").of("command", "command") == ["git push -f", "terminal(line)"]


def test_a_failed_turn_is_an_error(home):
    HermesSession(home).say("assistant", "I apologize, but I encountered repeated errors: 429")
    assert read("hermes").of("", "action") == ["session.started", "session.error"]


def turns(session, *names):
    for name in names:
        asked = {"id": name, "function": {"name": "terminal", "arguments": {"command": name}}}
        session.say("user", name).say("assistant", None, tool_calls=json.dumps([asked]))
        session.say("tool", '{"exit_code": 0}', tool_call_id=name)
    return session


def child(home, parent, **columns):
    session = HermesSession(home, "h2", parent_session_id="h1", started_at=parent.clock, **columns)
    session.clock = parent.clock
    return session


def test_a_branch_has_only_its_own_turns_even_if_the_parent_goes_the_same_way(home):
    parent = turns(HermesSession(home), "a", "b")
    turns(child(home, parent, model_config='{"_branched_from": "h1"}'), "a", "b", "c")
    parent.clock += 100
    turns(parent, "c")
    got = read("hermes")
    assert (got.prompts("h1"), got.prompts("h2")) == (["a", "b", "c"], ["c"])
    assert got.of("command", "command", session="h2") == ["c"]


def test_a_compression_child_has_only_its_summary_and_its_own_turns(home):
    parent = turns(HermesSession(home, end_reason="compression"), "a", "b", "c")
    turns(turns(child(home, parent), "a").say("user", SUMMARY), "c").say("user", "a")
    got = read("hermes")
    assert (got.prompts("h2"), got.of("command", "command", session="h2")) == (["a"], [])
    assert got.of("session.summary", "message_text") == [SUMMARY]


def test_compactions_within_a_session_neither_repeat_nor_undo_its_turns(home):
    session = turns(HermesSession(home), "a", "b", "c")
    for kept, new in (("c", "d"), ("d", "e")):
        change(session.database, "UPDATE messages SET active = 0, compacted = 1")
        turns(turns(session, "a").say("user", f"{SUMMARY} {kept}"), kept, new)
    got = read("hermes")
    assert got.prompts() == got.of("command", "command") == list("abcde")
    assert len(got.of("session.summary", "action")) == 2
    assert not any(got.of("", "superseded"))


def test_totals_are_split_by_model_and_include_side_tasks(home):
    session = HermesSession(home, input_tokens=100, estimated_cost_usd=1.0).say("user", "Go")
    sync()
    session.used("a", input_tokens=50, estimated_cost_usd=0.5)
    session.used("b", input_tokens=30, estimated_cost_usd=0.25)
    session.used("c", "compression", input_tokens=7, estimated_cost_usd=0.125)
    sync()
    columns = "model, input_tokens, reported_cost_usd, is_total"
    assert sql(f"SELECT {columns} FROM facts WHERE action = 'token.usage' ORDER BY 1") == [
        ("a", 70, 0.75, True),
        ("b", 30, 0.25, True),
        ("c", 7, 0.125, True),
    ]
