"""What counts as a person's words in Gemini CLI, and what is only written again."""

import json

import pytest

from beacon.core.model.event import Event
from beacon.core.model.times import now
from beacon.ingest.payloads import items_of
from beacon.runtimes.base.skip_counts import SkipCounts
from beacon.service.status import status
from tests.ingest.otlp.test_mappers import pairs, request
from tests.runtimes.logs import read_line_by_line
from tests.runtimes.reading import sql, sync
from tests.runtimes.test_gemini import LOG, log, message, read, reply

SUMMARY = "<scratchpad>Short.</scratchpad>\n<state_snapshot>Ferns</state_snapshot>"
STEERING = "User steering update:\n<user_input>\nSkip the docs\n</user_input>\nAdjust the plan."
SHELL = (
    "I ran the following shell command:\n```sh\necho \\`id\\`\n```\n\n"
    "This produced the following result:\n```\nCommand exited with code 2.\nno\n```"
)
TEXTS = [
    ("Plant a fern", [("typed", "Plant a fern")]),
    ("/tmp is full", [("typed", "/tmp is full")]),
    ("/srv/app.log is empty", [("typed", "/srv/app.log is empty")]),
    ("<scratchpad> is an odd tag", [("typed", "<scratchpad> is an odd tag")]),
    ("/git:tidy the shed", [("command", "/git:tidy the shed")]),
    (STEERING, [("queued", "Skip the docs")]),
    ("<hook_context>Be brief</hook_context>\nDig", [("typed", "Dig")]),
    ("Read @a\n--- Content from referenced files ---\nSecret", [("typed", "Read @a")]),
    ("/model set flash", []),
    (SUMMARY, []),
    (SHELL, []),
    ("<session_context>Today</session_context>", []),
    ("Here is the user's editor context as a JSON object.\n{}", []),
    ("Please continue.", []),
    ("System: Potential loop detected. Details: none", []),
    ("Background execution update:\n<background_output>\nok\n</background_output>", []),
]


def prompts():
    return read().of("prompt", "prompt_kind", "prompt_text")


def tool(number, name, arguments, output):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": f"c{number}", "name": name, "args": arguments, "status": "success"}
    return reply(number, toolCalls=[{**call, "result": result}])


@pytest.mark.parametrize(("text", "expected"), TEXTS)
def test_the_reader_and_the_otlp_mapper_agree_on_what_a_person_said(home, text, expected):
    log(home, message(1, [{"text": text}]))
    attributes = pairs({"event.name": "gemini_cli.user_prompt", "prompt": text})
    items = items_of(*request("logs", {"attributes": attributes}), now(), SkipCounts())
    mapped = [(item.prompt_kind, item.prompt_text) for item in items if isinstance(item, Event)]
    assert prompts() == mapped == expected


def test_a_prompt_is_stored_as_it_was_typed_and_once(home):
    log(
        home,
        message(1, "Tidy up the shed carefully.", displayContent="/tidy the shed"),
        message(2, "Please continue.", displayContent="/tidy the shed"),
        message(3, "A new bed", displayContent="/plan A new bed"),
        message(4, "Dig"),
        message(5, "A hook wants the tests run.", displayContent="Dig"),
        message(6, [{"text": STEERING}, {"functionResponse": {}}, {"text": "Tool text"}]),
    )
    assert prompts() == [
        ("command", "/tidy the shed"),
        ("typed", "A new bed"),
        ("typed", "Dig"),
        ("queued", "Skip the docs"),
    ]


def test_answers_and_a_rejected_plan_are_prompts(home):
    questions = {"questions": [{"question": "Which bed?"}, {"question": "When?"}]}
    rejection = "Plan rejected. User feedback: Too big\n\nThe plan is stored at: /p\nRevise it."
    log(
        home,
        tool(1, "ask_user", questions, json.dumps({"answers": {"1": "In May"}})),
        tool(2, "exit_plan_mode", {}, rejection),
    )
    assert prompts() == [("answer", "> When?\nIn May"), ("feedback", "Too big")]


def test_a_command_that_the_person_ran_is_a_command(home):
    log(home, message(1, SHELL))
    assert read().of("command", "command", "exit_code", "output") == [("echo `id`", 2, "no")]


@pytest.mark.parametrize("opening", [SUMMARY, "<session_context>Today</session_context>"])
def test_a_history_that_is_written_again_counts_once_wherever_a_sync_falls(home, opening):
    at_once = {"timestamp": "2026-12-25T06:00:30Z"}
    path = log(
        home,
        message(1, "Dig"),
        reply(2),
        message(3, opening, **at_once),
        message(4, [{"text": "Got it. Thanks for the additional context!"}], "gemini", **at_once),
        message(5, "Dig", **at_once),
        message(6, [{"text": "Done"}], "gemini", **at_once),
        {"$patch": {"removeIds": ["m1", "m2"]}},
        message(7, "Dig", **at_once),
    )
    got = read_line_by_line("gemini", path)
    assert got.prompts() == ["Dig", "Dig"]
    assert got.of("agent.message", "message_text") == ["Done"]
    assert got.of("session.summary", "message_text") == [SUMMARY] * (opening == SUMMARY)
    assert "patch" not in str(got.drift)


def test_an_imported_session_has_only_what_followed_the_import(home):
    notice = message(10, "Imported session from a.jsonl", "info")
    log(home, notice, message(1, "Old"), reply(2), message(11, "New"))
    assert (read().prompts(), read().tokens()) == (["New"], [])


def test_masking_a_result_leaves_its_command_as_it_was(home):
    masked = {"id": "m1", "toolCalls": [{"id": "c1", "result": [{"text": "masked"}]}]}
    ran = tool(1, "run_shell_command", {"command": "make"}, "Output: x\nExit Code: 2")
    log(home, ran, {"$patch": {"updates": [masked]}})
    assert read().of("command", "command", "exit_code") == [("make", 2)]


def test_a_session_in_the_sandboxs_folder_is_read_and_counts_once(home):
    log(home, message(1, "Dig"), reply(2), message(3, "Sow"), name=f".cache/{LOG}")
    sync()
    assert sql("SELECT prompts, input_tokens FROM sessions") == [(2, 10)]
    log(home, message(1, "Dig"), reply(2))
    sync()
    assert sql("SELECT prompts, input_tokens FROM sessions") == [(2, 10)]


@pytest.mark.parametrize(
    ("retention", "expected"),
    [
        ({}, ["30 days by default"]),
        ({"maxAge": "2w"}, ["14 days by its settings"]),
        ({"enabled": False}, []),
    ],
)
def test_status_warns_of_the_deletion_that_the_settings_ask_for(home, retention, expected):
    log(home, message(1, "Dig"))
    home.write(".gemini/settings.json", json.dumps({"general": {"sessionRetention": retention}}))
    assert [warning.partition(".")[0] for warning in status().warnings] == [
        f"Gemini CLI deletes transcripts after {words}" for words in expected
    ]


def test_a_cancelled_request_is_an_interruption_and_another_notice_is_not(home):
    notices = (message(2, "Update ready.", "info"), message(3, "Request cancelled.", "info"))
    log(home, message(1, "Dig"), *notices)
    assert len(read().of("session.interrupted", "action")) == 1
