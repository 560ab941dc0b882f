"""What people say to OpenCode, its forks and its costs, through the reader and the plugin."""

import json

import pytest

from tests.ingest.hooks.test_mapping import MARKER, events, pick
from tests.runtimes.logs import read
from tests.runtimes.reading import sql, sync
from tests.support.opencode import FIRST, change, lay

LATER = 1_798_190_000_000
SKILL = (
    "Check each bed.\n\nBase directory for this skill: /skills/frost\n"
    "Relative paths in this skill (e.g., scripts/) are relative to this base directory."
)
PLUGIN_COMMAND = (
    "<auto-slash-command>\n# /plan Command\n\n**User Arguments**: the beds\n\n"
    "**Scope**: user\n\n---\n\nMake a plan.\n</auto-slash-command>"
)
REFUSAL = "The user rejected permission to use this specific tool call"


@pytest.fixture
def database(home):
    database = lay(home.path)
    for table in ("part", "message"):
        change(database, f"DELETE FROM {table}")
    change(database, "DELETE FROM session WHERE id != ?", FIRST)
    return database


def store(database, key, role, *parts, at=0, until=None, session=FIRST, **fields):
    time = {"created": LATER + at, "completed": until and LATER + until}
    data = json.dumps({"role": role, "time": time, **fields})
    change(
        database, "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", key, session, LATER + at, data
    )
    for number, part in enumerate(parts):
        values = (f"{key}_{number}", key, session, json.dumps(part))
        change(database, "INSERT INTO part VALUES (?, ?, ?, 1, 1, ?)", *values)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, given, **state):
    state = {"input": given, "time": {"start": LATER + 1, "end": LATER + 2}, **state}
    return {"type": "tool", "tool": name, "callID": "c1", "state": state}


def plugin_event(kind, **properties):
    return {"hook": "event", "input": {"event": {"type": kind, "properties": properties}}}


def prompts(found):
    return pick(found, "prompt.submitted", "prompt_text", "prompt_kind", "fact_id")


def stored():
    got = read("opencode")
    assert (got.drift, got.malformed) == (set(), 0)
    return sorted(got.events.values(), key=lambda event: event.position)


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (text("Fix the <system-reminder> tag"), [("Fix the <system-reminder> tag", "typed")]),
        (text(f"Continue {MARKER}", synthetic=True), []),
        (text(f"Context pruned {MARKER}", ignored=True), []),
        (text(f"[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\n{MARKER}"), []),
        (text(f"A task ended {MARKER}\n<!-- OMO_INTERNAL_INITIATOR -->"), []),
        (text(f"<system-reminder>\n{MARKER}\n</system-reminder>"), []),
        (text(f"Go\n<environment_details>\n{MARKER}\n</environment_details>"), [("Go", "typed")]),
        (text("[search-mode]\nLook everywhere.\n\n---\n\nFind it"), [("Find it", "typed")]),
        (text(f"{SKILL}\n\nthe north beds"), [("/frost the north beds", "command")]),
        (text(PLUGIN_COMMAND), [("/plan the beds", "command")]),
        (
            {"type": "subtask", "command": "audit", "prompt": "Audit the cart"},
            [("/audit Audit the cart", "command")],
        ),
    ],
)
def test_the_reader_and_the_plugin_agree_on_what_a_person_said(database, part, expected):
    store(database, "m1", "user", part)
    output = {"message": {"id": "m1"}, "parts": [part]}
    sent = events(
        "opencode", {"hook": "chat.message", "input": {"sessionID": FIRST}, "output": output}
    )
    assert prompts(sent) == prompts(stored())
    assert [row[:2] for row in prompts(sent)] == expected
    assert pick([*sent, *stored()], "session.handoff", "action") == []


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (f"{REFUSAL} with the following feedback: Keep it", [("Keep it", "feedback")]),
        (f"{REFUSAL}.", []),
        ("A plugin forbids this", []),
    ],
)
def test_a_refused_command_did_not_run_and_the_reason_is_a_prompt(database, error, expected):
    part = tool("bash", {"command": "rm a"}, status="error", error=error)
    store(database, "m1", "assistant", part)
    sent = events(
        "opencode", plugin_event("message.part.updated", part=part | {"sessionID": FIRST})
    )
    assert prompts(sent) == prompts(stored())
    assert [row[:2] for row in prompts(sent)] == expected
    for found in (sent, stored()):
        assert pick(found, "command.executed", "command") == []
        assert pick(found, "tool.failed", "command") == [("rm a",)]


def test_answers_come_with_their_questions(database):
    asked = {"questions": [{"question": "Which beds?"}, {"question": "When?"}]}
    metadata = {"answers": [["North", "East"], []]}
    store(
        database, "m1", "assistant", tool("question", asked, status="completed", metadata=metadata)
    )
    given = {"sessionID": FIRST, "callID": "c1", "tool": "question", "args": asked}
    call = {"hook": "tool.execute.after", "input": given, "output": {"metadata": metadata}}
    assert prompts(events("opencode", call)) == prompts(stored())
    assert [row[:2] for row in prompts(stored())] == [("> Which beds?\nNorth, East", "answer")]


def test_a_reply_has_its_cost_and_its_error(database):
    error = {"name": "APIError", "data": {"message": "Usage limit reached"}}
    fields = {"cost": 0.25, "tokens": {"input": 5}, "error": error}
    store(database, "m1", "assistant", until=9, **fields)
    info = {"id": "m1", "sessionID": FIRST, "role": "assistant", "time": {"completed": LATER}}
    for found in (
        stored(),
        events("opencode", plugin_event("message.updated", info=info | fields)),
    ):
        assert pick(found, "token.usage", "reported_cost_usd") == [(0.25,)]
        assert pick(found, "session.error", "message_text") == [("Usage limit reached",)]


def test_every_model_call_of_a_message_counts(database):
    steps = [{"type": "step-finish", "tokens": {"input": n}, "cost": n / 10} for n in (1, 2)]
    store(database, "m1", "assistant", *steps, tokens={"input": 2}, cost=0.3)
    assert pick(stored(), "token.usage", "input_tokens", "reported_cost_usd") == [
        (1, 0.1),
        (2, 0.2),
    ]


def test_a_prompt_sent_during_a_reply_is_queued_and_one_sent_again_counts_once(database):
    store(database, "m1", "user", text("One"))
    store(database, "m2", "assistant", at=1, until=10)
    store(database, "m3", "user", text("Two"), at=5)
    store(database, "m4", "user", {"type": "compaction", "overflow": True}, at=11)
    store(database, "m5", "assistant", text("So far"), at=12, until=13, summary=True)
    store(database, "m6", "user", text("Two"), at=14)
    store(database, "m7", "user", text("Two"), at=20)
    assert [row[:2] for row in prompts(stored())] == [
        ("One", "typed"),
        ("Two", "queued"),
        ("Two", "typed"),
    ]


def test_a_relative_path_is_resolved_where_the_call_ran(database):
    part = tool("read", {"filePath": "credentials"}, status="completed")
    store(database, "m1", "assistant", part, path={"cwd": "/home/dev/.aws"})
    assert pick(stored(), "file.read", "file_path") == [("/home/dev/.aws/credentials",)]


def add_session(database, session, title, created):
    columns = "id, project_id, slug, directory, title, version, time_created, time_updated"
    copied = "?, project_id, slug, directory, ?, version, ?3, ?3"
    statement = f"INSERT INTO session ({columns}) SELECT {copied} FROM session LIMIT 1"
    change(database, statement, session, title, created)


def first_turn(database, session):
    store(database, f"{session}_1", "user", text("One"), session=session)
    part = tool("bash", {"command": "make"}, status="completed")
    fields = {"at": 1, "until": 3, "tokens": {"input": 5}}
    store(database, f"{session}_2", "assistant", part, session=session, **fields)


@pytest.mark.parametrize("fork_first", [False, True])
@pytest.mark.parametrize("title", ["Beds (fork #1)", "Renamed"])
def test_what_a_fork_copied_counts_for_its_parent(database, title, fork_first):
    add_session(database, "ses_fork", title, LATER + 100)
    store(database, "own", "user", text("Two"), at=200, session="ses_fork")
    for session in ("ses_fork", FIRST) if fork_first else (FIRST, "ses_fork"):
        first_turn(database, session)
        sync()
    counted = """SELECT session_id, coalesce(prompt_text, command, input_tokens::TEXT) FROM facts
        WHERE action IN ('prompt.submitted', 'command.executed', 'token.usage')
        ORDER BY timestamp"""
    assert sql(counted) == [(FIRST, "One"), (FIRST, "make"), (FIRST, "5"), ("ses_fork", "Two")]


def test_a_parent_keeps_its_history_if_it_goes_on_after_its_fork(database):
    add_session(database, "ses_fork", "Renamed", LATER + 100)
    for session, at in (("ses_fork", 200), (FIRST, 300)):
        first_turn(database, session)
        store(database, f"{session}_3", "user", text("Two"), at=at, session=session)
    sync()
    assert sql("SELECT session_id FROM facts WHERE prompt_text = 'One'") == [(FIRST,)]
    forks = "SELECT session_id, parent_session_id FROM sessions WHERE relation = 'fork'"
    assert sql(forks) == [("ses_fork", FIRST)]


def test_a_session_whose_messages_predate_it_keeps_them_if_no_other_has_them(database):
    add_session(database, "ses_moved", "Imported", LATER + 100)
    first_turn(database, "ses_moved")
    sync()
    assert sql("SELECT max(prompt_text), sum(input_tokens) FROM facts") == [("One", 5)]


def test_a_reply_that_the_user_stopped_is_an_interruption_and_no_error(database):
    store(database, "m1", "assistant", until=9, error={"name": "MessageAbortedError"})
    found = stored()
    assert len(pick(found, "session.interrupted", "action")) == 1
    assert pick(found, "session.error", "action") == []
