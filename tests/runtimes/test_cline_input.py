"""What people say to Cline, its copies and its costs, through the reader and the plugin."""

import json

import pytest

from tests.ingest.hooks.test_mapping import MARKER, events, pick
from tests.runtimes.test_cline import exchange, message, read, write_session, write_task

NOON = 1_798_200_000_000
REFUSAL = "This tool call was rejected by the user and not performed."


def wrapped(text):
    return f'<user_input mode="act">{text}</user_input>'


def sent(hook, *messages, **more):
    setup = {"hook": "setup", "arg": {"ctx": {"session": {"sessionId": "s1"}}}}
    call = {"hook": hook, "arg": {"snapshot": {"messages": messages}, **more}}
    return events("cline", f"{json.dumps(setup)}\n{json.dumps(call)}".encode())


def prompts(found):
    return pick(found, "prompt.submitted", "prompt_text", "prompt_kind", "fact_id")


@pytest.mark.parametrize(
    ("text", "metadata", "expected"),
    [
        (wrapped("Go"), {}, [("Go", "typed")]),
        (wrapped("Stop"), {"userRunSpan": 0}, [("Stop", "queued")]),
        (wrapped("<mode_notice>The user switched.</mode_notice>\nGo"), {}, [("Go", "typed")]),
        ('<user_command slash="plan">the beds</user_command>', {}, [("/plan the beds", "command")]),
        (
            wrapped("spawn a team of agents for the following task: dig"),
            {},
            [("/team dig", "command")],
        ),
        (f"[SYSTEM] {MARKER}", {}, []),
        (f"Keep it short. {MARKER}", {"userRunSpan": 0}, []),
        (f"From a hook: {MARKER}", {"displayRole": "system"}, []),
        (f"You are in a loop. {MARKER}", {"kind": "loop_detection_notice"}, []),
        (f"Context summary: {MARKER}", {"kind": "compaction_summary"}, []),
        (f"[MAILBOX] You got a message. {MARKER}", {}, []),
        (wrapped(f"System-delivered teammate async run updates:\n{MARKER}"), {}, []),
        (wrapped(f"[TASK RESUMPTION] {MARKER}"), {}, []),
    ],
)
def test_the_reader_and_the_plugin_agree_on_what_a_person_said(home, text, metadata, expected):
    said = message("user", text, id="m1", metadata=metadata)
    write_session(home, said)
    stored = list(read().events.values())
    assert [row[:2] for row in prompts(stored)] == expected
    for found in (sent("beforeRun", said), sent("afterRun", said)):
        assert prompts(found) == prompts(stored)
    assert pick(stored, "session.handoff", "action") == []


@pytest.mark.parametrize(
    ("name", "given", "output", "expected"),
    [
        ("ask_question", {"question": "Which bed?"}, "North", [("> Which bed?\nNorth", "answer")]),
        ("ask_question", {"question": "Which bed?"}, {"error": "The user did not answer."}, []),
        (
            "run_commands",
            {"commands": ["rm a"]},
            {"error": f"{REFUSAL}\n<feedback>\nKeep it\n</feedback>"},
            [("Keep it", "feedback")],
        ),
        ("read_files", {"path": "a"}, f"{REFUSAL}\n<feedback>\nA file\n</feedback>", []),
    ],
)
def test_a_persons_words_in_a_result_are_a_prompt(home, name, given, output, expected):
    failed = isinstance(output, dict)
    write_session(
        home, *exchange(name, given, json.dumps(output) if failed else output, is_error=failed)
    )
    stored = list(read().events.values())
    call = {"toolCallId": "c", "toolName": name, "input": given}
    found = sent("afterTool", toolCall=call, result={"output": output, "isError": failed})
    assert prompts(found) == prompts(stored)
    assert [row[:2] for row in prompts(stored)] == expected
    assert pick(stored, "command.executed", "command") == []


def test_a_reply_has_its_cost_and_a_failed_run_its_error(home):
    reply = message("assistant", "Yes", id="m1", metrics={"inputTokens": 5, "cost": 0.25})
    error = message("assistant", "No credit", id="e1", metadata={"displayRole": "error"})
    write_session(home, reply, error)
    result = {"runId": "r1", "status": "failed", "error": "No credit"}
    for found in (list(read().events.values()), sent("afterRun", reply, result=result)):
        assert pick(found, "token.usage", "reported_cost_usd") == [(0.25,)]
        assert pick(found, "session.error", "message_text") == [("No credit",)]
        assert pick(found, "agent.message", "message_text") == [("Yes",)]


def test_an_older_task_has_its_workflow_answers_costs_and_failure(home):
    workflow = (
        '<explicit_instructions type="dig.md">\n<task>\nA step\n</task>\n</explicit_instructions>'
    )
    started = {"say": "api_req_started", "text": json.dumps({"tokensIn": 5, "cost": 0.25})}
    write_task(
        home,
        message("user", f"{workflow}\n<task>\n the beds\n</task>"),
        *exchange("ask_followup_question", {"question": "Which?"}, "<answer>\nNorth\n</answer>"),
        message("user", "The user provided the following feedback:\n<feedback>\nDeep\n</feedback>"),
        message("user", "[TASK RESUMPTION] This task was interrupted."),
        shown=[started, started, {"ask": "api_req_failed", "text": '{"message": "No credit"}'}],
    )
    got = read()
    assert got.of("prompt", "prompt_text", "prompt_kind") == [
        ("/dig.md the beds", "command"),
        ("> Which?\nNorth", "answer"),
        ("Deep", "feedback"),
    ]
    assert got.of("token.usage", "reported_cost_usd") == [0.25]
    assert got.of("session.error", "message_text") == ["No credit"]


@pytest.mark.parametrize(
    ("metadata", "parent"),
    [
        ({"fork": {"forkedFromSessionId": "s0", "forkedAt": NOON}}, "s0"),
        ({"restoredFromSessionId": "s0"}, "s0"),
        (
            {"restoredFromSessionId": "s0", "fork": {"forkedFromSessionId": "x", "forkedAt": 9}},
            "s0",
        ),
        ({"importedFrom": {"tool": "codex", "sourceSessionId": "x", "importedAt": NOON}}, None),
    ],
)
def test_copied_messages_belong_to_the_session_that_made_them(home, metadata, parent):
    name = f"{NOON}_abcde"
    write_session(
        home,
        message("user", wrapped("Old"), ts=NOON - 9),
        message("assistant", "Old", metrics={"inputTokens": 5}),
        message("user", wrapped("New"), ts=NOON + 9),
        message("assistant", "New", metrics={"inputTokens": 7}),
        name=name,
    )
    manifest = {"session_id": name, "metadata": metadata}
    home.write(f".cline/data/sessions/{name}/{name}.json", json.dumps(manifest))
    got = read()
    assert (got.prompts(), got.tokens()) == (["New"], [(7, 0, 0, 0)])
    assert got.sessions[name].parent_session_id == parent
