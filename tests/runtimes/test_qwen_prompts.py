"""Qwen Code's prompts, background commands, errors and side calls."""

import pytest

from tests.runtimes.logs import read_line_by_line
from tests.runtimes.test_qwen import read, record


def system(number, subtype, **payload):
    return record(number, "system", subtype=subtype, systemPayload=payload)


def tool(name, arguments, output, **result):
    call = {"functionCall": {"id": "c1", "name": name, "args": arguments}}
    answer = {"functionResponse": {"id": "c1", "response": {"output": output}}}
    return [
        record(2, "assistant", message={"parts": [call]}),
        record(3, "tool_result", message={"parts": [answer]}, toolCallResult=result),
    ]


def invoked(command, is_sent=True):
    return system(1, "slash_command", phase="invocation", rawCommand=command, sentToModel=is_sent)


QUESTIONS = {"questions": [{"header": "Bed", "question": "Which bed?"}]}
ANSWERS = {"answers": [{"question": "Which bed?", "answer": "North"}]}
MID_TURN = "\n[User message received during tool execution]: Stop"
HOOK = "<qwen:user-prompt-submit-context>Be brief</qwen:user-prompt-submit-context>"


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([invoked("/tidy it"), record(2, "user", "Tidy it well")], [("command", "/tidy it")]),
        ([invoked("/init"), record(2, "user", "Study the project")], []),
        ([invoked("/stats", False), record(2, "user", "Dig")], [("typed", "Dig")]),
        ([record(1, "user", MID_TURN, subtype="mid_turn_user_message")], [("queued", "Stop")]),
        ([record(1, "user", message={"parts": ["Dig", HOOK]})], [("typed", "Dig")]),
        ([record(1, "user", "Wake up", subtype="cron", provenance="system")], []),
        ([record(1, "user", "Please continue.")], []),
        (
            tool("ask_user_question", QUESTIONS, "", resultDisplay=ANSWERS),
            [("answer", "> Which bed?\nNorth")],
        ),
        (
            tool("ask_user_question", QUESTIONS, "Answers:\n\n**Bed**: South"),
            [("answer", "> Which bed?\nSouth")],
        ),
    ],
)
def test_only_what_a_person_said_is_a_prompt(home, records, expected):
    assert read(home, *records).of("prompt", "prompt_kind", "prompt_text") == expected


def test_a_background_command_gets_its_exit_code_from_the_notification(home):
    notice = (
        "<task-notification>\n<task-id>bg_1</task-id>\n<status>failed</status>\n"
        "<result>exited with code 3</result>\n</task-notification>"
    )
    once = read(
        home,
        *tool("run_shell_command", {"command": "make"}, "Background shell started.\nid: bg_1\n"),
        record(4, "user", notice, subtype="notification", provenance="system"),
    )
    assert once.of("command", "command", "exit_code", "failed") == [("make", 3, True)]
    assert read_line_by_line("qwen", next(home.path.rglob("s1.jsonl"))).events == once.events


def test_a_failed_call_is_an_error_and_compression_counts_its_tokens(home):
    response = {"event.name": "qwen-code.api_response", "input_token_count": 50}
    failure = {"event.name": "qwen-code.api_error", "error_message": "Quota used up"}
    got = read(
        home,
        system(1, "ui_telemetry", uiEvent={**response, "prompt_id": "s1########0"}),
        system(2, "ui_telemetry", uiEvent={**response, "prompt_id": "compress-1"}),
        system(3, "ui_telemetry", uiEvent={**failure, "prompt_id": "s1########1"}),
    )
    assert got.tokens() == [(50, 0, 0, 0)]
    assert got.of("session.error", "message_text") == ["Quota used up"]
