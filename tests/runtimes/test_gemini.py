"""What only Gemini CLI's sessions do."""

import hashlib
import json
import shutil

import pytest

from beacon.runtimes.gemini import reader as gemini
from beacon.runtimes.registry import BY_HARNESS
from tests.runtimes.reading import FIXTURES, Reading, sql, sync

RECORDED = "fbc785bd-f461-4c3e-935f-ecf0d9e33b9c"
LOG = ".gemini/tmp/shop/chats/session-2026-12-25T06-00-abcdefgh.jsonl"
HEADER = {"sessionId": "abcdefgh-1", "projectHash": "0", "startTime": "2026-12-25T06:00:00Z"}
STANDING = "SELECT prompt_text, superseded FROM facts WHERE prompt_text NOTNULL ORDER BY timestamp"


def sources():
    return list(gemini.discover("gemini_cli", BY_HARNESS["gemini_cli"].root(), []))


def read():
    return Reading().again(*sources())


def message(number, content, kind="user", **more):
    time = f"2026-12-25T06:00:{number:02}Z"
    return {"id": f"m{number}", "timestamp": time, "type": kind, "content": content, **more}


def reply(number, text="Done", **more):
    return message(number, text, "gemini", tokens={"input": 10, "output": 1}, model="g", **more)


def shell(output, status="success"):
    result = [{"functionResponse": {"id": "c1", "response": {"output": output}}}]
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}}
    return reply(2, toolCalls=[{**call, "status": status, "result": result}])


def log(home, *records, name=LOG):
    return home.write(name, "".join(f"{json.dumps(record)}\n" for record in (HEADER, *records)))


def document(home, *messages, **header):
    return home.write(LOG[:-1], json.dumps({**HEADER, **header, "messages": messages}, indent=2))


@pytest.fixture
def recorded(home):
    shutil.copytree(FIXTURES / "recorded/.gemini", home.path / ".gemini")
    return next(source for source in sources() if source.session_id == RECORDED)


def test_a_recorded_session_gives_each_thing_once(recorded):
    got = Reading().again(recorded)
    assert [prompt[:10] for prompt in got.prompts()] == ["Add a disc", "Ajoute une"]
    assert got.of("command", "exit_code", "output") == [
        (0, "discount.py"),
        (3, "1 check failed"),
        (0, "1"),
    ]
    assert got.of("file.modified", "file_operation") == ["create", "modify", "modify"]
    assert got.of("tool.failed", "tool_name") == ["replace"]
    assert list(map(sum, zip(*got.tokens(), strict=True))) == [16050, 355, 2450, 0]
    session = got.sessions[RECORDED]
    assert (session.title, session.directory) == ("Shop cart work", "/home/dev2/shop")
    assert (got.drift, got.malformed) == (set(), 0)


def test_reading_after_every_line_ends_as_reading_once_does(home, recorded):
    once, stepped = Reading().again(recorded), Reading()
    lines = (home.path / recorded.path).read_bytes().splitlines(keepends=True)
    for count in range(len(lines) + 1):
        home.write(recorded.path, b"".join(lines[:count]))
        stepped.again(recorded)
    assert stepped.events == once.events


def test_a_session_is_listed_by_its_last_message_and_its_summary(home, recorded):
    listed = home.run("handoff", "list", "--json").stdout
    assert "Shop cart work" in listed
    assert gemini.last_activity(recorded).isoformat() == "2026-12-25T06:12:12.669000+00:00"


@pytest.mark.parametrize(("target", "first_too"), [("m3", False), ("unknown", True)])
def test_rewound_turns_are_superseded_and_still_count(home, target, first_too):
    turns = [message(1, "One"), reply(2), message(3, "Two"), reply(4)]
    log(home, *turns)
    sync()
    log(home, *turns, {"$rewindTo": target}, message(5, "Three"))
    sync()
    assert sql(STANDING) == [("One", first_too), ("Two", True), ("Three", False)]
    assert sql("SELECT input_tokens FROM sessions") == [(20,)]


def test_a_patch_changes_a_message(home):
    parts = [{"text": "Hm", "thought": True}, {"text": "Better"}]
    log(home, reply(1), {"$patch": {"updates": [{"id": "m1", "content": parts}]}})
    assert read().of("agent.", "message_text") == ["Hm", "Better"]


def test_a_compressed_history_adds_its_summary_and_changes_nothing_else(home):
    summary = message(3, "<state_snapshot>So far</state_snapshot>")
    history = [summary, message(4, "One"), shell("masked")]
    log(home, message(1, "One"), shell("Output: x\nExit Code: 2"), {"$set": {"messages": history}})
    got = read()
    assert (got.prompts(), got.of("command", "exit_code")) == (["One"], [2])
    assert got.of("session.summary", "message_text") == [summary["content"]]


@pytest.mark.parametrize(
    ("output", "status", "commands"),
    [
        ("Output: Exit Code: 9\nok\nProcess Group PGID: 1", "success", [(0, False)]),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 1", "success", [(None, True)]),
        ("Command: make\nOutput: x\nExit Code: 2\nSignal: (none)", "success", [(2, True)]),
        ("Command moved to background (PID: 7).", "success", [(None, False)]),
        ("User denied execution", "cancelled", []),
    ],
)
def test_an_exit_code_is_given_only_where_it_is_known(home, output, status, commands):
    log(home, shell(output, status))
    assert read().of("command", "exit_code", "failed") == commands


def test_a_document_in_mid_rewrite_keeps_what_was_synced_and_is_tried_again(home):
    path = document(home, message(1, "One"), reply(2))
    sync()
    path.write_bytes(path.read_bytes()[:-40])
    sync()
    assert sql(STANDING) == [("One", False)]
    document(home, message(1, "One"), reply(2), message(3, "Two"))
    sync()
    assert sql(STANDING) == [("One", False), ("Two", False)]


def test_turns_that_leave_a_document_are_superseded(home):
    document(home, message(1, "One"), reply(2), message(3, "Two"), reply(4))
    sync()
    document(home, message(1, "One"), reply(2), message(5, "Three"))
    sync()
    assert sql(STANDING) == [("One", False), ("Two", True), ("Three", False)]


def test_a_resumed_document_and_its_log_are_one_session(home):
    document(home, message(1, "One"), reply(2))
    before = read().events
    log(home, message(1, "One"), reply(2))
    assert len(sources()) == 1
    assert read().events == before


def test_the_directory_is_found_by_its_hash(home):
    home.write(".gemini/projects.json", json.dumps({"projects": {"/a": "a", "/b": "b"}}))
    document(home, message(1, "One"), projectHash=hashlib.sha256(b"/b").hexdigest())
    assert read().sessions["abcdefgh-1"].directory == "/b"


def test_a_subagent_has_a_parent_and_a_delegated_prompt(home):
    log(home, message(1, "Count"), name=".gemini/tmp/shop/chats/parent-1/abcdefgh-1.jsonl")
    got = read()
    assert got.sessions["abcdefgh-1"].parent_session_id == "parent-1"
    assert got.of("prompt", "delegated") == [True]


def test_the_unknown_is_drift_and_damage_is_reported_once(home):
    log(home, message(1, "?", "hologram"), {"$move": 1}, {"$patch": 3}, message(2, "One"))
    got = read().again(*sources())
    assert got.drift == {"unknown message type 'hologram'", "unknown record type '$move'"}
    assert (got.prompts(), got.malformed) == (["One"], 1)


def test_a_link_to_itself_among_the_projects_hides_no_other(home):
    log(home, message(1, "One"))
    (home.path / ".gemini/tmp/loop").symlink_to("loop")
    assert read().prompts() == ["One"]
