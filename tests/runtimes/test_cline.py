"""Cline's two stores: what the real program wrote, and what can happen to it."""

import json
import shutil

import pytest

from beacon.runtimes.cline import reader as cline
from beacon.runtimes.registry import BY_HARNESS
from tests.runtimes.reading import FIXTURES, Reading, sql, sync

RECORDED = FIXTURES / "recorded/.cline"
RESUMED, PARENT = "1798179049323_gjlf0", "1798179080624_qwh63"
SUBAGENT = f"{PARENT}__agent_f3d52731-7d7a-4479-af3d-fe24d01230a0"
YOLO, REJECTED, TASK = "1798179356225_ho3lz", "1798179211127_yw220", "1798179926092"
REQUEST = "Add a discount helper to the cart and run the checks."
EVERY_ROW = "SELECT * FROM events ORDER BY event_id"
REWRITTEN = [
    f"sessions/{RESUMED}/{RESUMED}.messages.json",
    f"sessions/{RESUMED}/{RESUMED}.json",
    f"tasks/{TASK}/api_conversation_history.json",
    f"tasks/{TASK}/ui_messages.json",
]


@pytest.fixture
def data(home):
    return shutil.copytree(RECORDED, home.path / ".cline") / "data"


def found(root=None):
    problems = []
    sources = list(cline.discover("cline", root or BY_HARNESS["cline"].root(), problems))
    assert problems == []
    return sources


def read():
    return Reading().again(*found())


def message(role, *blocks, **more):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"role": role, "content": content, **more}


def write_session(home, *messages, name="s1"):
    path = f".cline/data/sessions/{name}/{name}"
    home.write(f"{path}.json", json.dumps({"cwd": "/shop"}))
    home.write(f"{path}.messages.json", json.dumps({"messages": messages}))


def write_task(home, *messages, shown=()):
    home.write(".cline/data/tasks/1/api_conversation_history.json", json.dumps(messages))
    home.write(".cline/data/tasks/1/ui_messages.json", json.dumps(shown))


def exchange(name, given, content, **more):
    return (
        message("assistant", {"type": "tool_use", "id": "c", "name": name, "input": given}),
        message("user", {"type": "tool_result", "tool_use_id": "c", "content": content, **more}),
    )


@pytest.mark.parametrize(
    ("session", "totals"), [(RESUMED, [16050, 345, 2450, 0]), (TASK, [6150, 195, 1350, 0])]
)
def test_both_stores_tell_of_the_same_work_alike(data, session, totals):
    got = read()
    assert (got.malformed, got.drift) == (0, set())
    assert got.prompts(session)[0] == REQUEST
    assert got.of("command", "command", "exit_code", session=session)[:2] == [
        ("ls discount.py", 0),
        ("sh -c 'echo 1 check failed >&2; exit 3'", 3),
    ]
    assert got.of("file", "file_path", "file_operation", session=session)[:3] == [
        ("/home/dev2/shop/cart.py", "read"),
        ("/home/dev2/shop/discount.py", "create"),
        ("/home/dev2/shop/cart.py", "modify"),
    ]
    assert [sum(column) for column in zip(*got.tokens(session), strict=True)] == totals


def test_an_edit_that_failed_changes_no_file(data):
    got = read()
    assert len(got.of("file.modified", "file_path", session=RESUMED)) == 3
    assert "text not found" in got.of("tool.failed", "output", session=RESUMED)[0]


def test_a_subagent_has_its_parent_and_its_parents_directory(data):
    got = read()
    child = got.sessions[SUBAGENT]
    assert (child.parent_session_id, child.directory) == (PARENT, "/home/dev2/shop")
    assert got.of("prompt", "delegated", session=SUBAGENT) == [True]


def test_an_unattended_run_answers_with_the_summary_that_was_accepted(data):
    got = read()
    assert got.prompts(YOLO) == ["List the tracked files, unattended."]
    assert got.of("agent.message", "session_id", "message_text", session=YOLO) == [
        (YOLO, "Two files are tracked: README.md and cart.py.")
    ]
    assert got.of("agent.message", "message_text", session=REJECTED) == []


def test_each_command_of_one_call_has_its_own_result(home):
    results = [
        {"query": "a", "result": "Command exited with code 9", "success": True},
        {"query": "b", "result": "", "error": "Command exited with code 2", "success": False},
        {"query": "c", "result": "", "error": "timed out", "success": False},
    ]
    write_session(home, *exchange("run_commands", {"commands": ["a", "b", "c"]}, results))
    assert read().of("command", "command", "exit_code", "failed") == [
        ("a", 0, False),
        ("b", 2, True),
        ("c", None, True),
    ]


def test_a_refused_command_did_not_run(home):
    write_session(home, *exchange("run_commands", {"commands": ["a"]}, "No.", is_error=True))
    got = read()
    assert (got.of("command", "command"), got.of("tool.failed", "command")) == ([], ["a"])


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_file_in_mid_rewrite_warns_keeps_what_was_synced_and_is_read_again(data, name):
    sync()
    before, whole = sql(EVERY_ROW), (data / name).read_bytes()
    for length in (0, len(whole) // 2):
        (data / name).write_bytes(whole[:length])
        assert len(sync().warnings) == 1
        assert sql(EVERY_ROW) == before
    (data / name).write_bytes(whole)
    assert sync().warnings == []
    assert sql(EVERY_ROW) == before


@pytest.mark.parametrize("name", REWRITTEN[::2])
def test_the_start_of_a_broken_file_is_rescued_and_the_rest_follows(data, name):
    once, whole = read(), (data / name).read_bytes()
    (data / name).write_bytes(whole[: len(whole) // 2] + b"\0" * 50)
    steps = read()
    assert steps.prompts().count(REQUEST) == 2
    assert len(steps.events) < len(once.events)
    (data / name).write_bytes(whole)
    assert steps.again(*found()).events == once.events


def test_a_task_knows_its_directory_without_the_list_of_tasks(data):
    (data / "state/taskHistory.json").write_text('[{"id":"17')
    assert read().sessions[TASK].directory == "/home/dev2/shop"


def test_a_task_in_both_stores_is_one_session_whose_work_counts_once(home, data):
    steps = read()
    before = set(steps.events)
    older = json.loads((data / REWRITTEN[2]).read_text())
    write_session(home, *({**m, "id": f"m{n}"} for n, m in enumerate(older)), name=TASK)
    home.write(f".cline/data/sessions/{TASK}/{TASK}.json", '{"cwd": "/home/dev2/shop"}')
    assert [source.store for source in found() if source.session_id == TASK] == ["messages"]
    assert set(steps.again(*found()).events) == before


@pytest.mark.parametrize("editor", [".config/Code", "Library/Application Support/Cursor"])
def test_an_editors_tasks_are_found_unless_a_folder_is_named(home, editor):
    storage = home.path / editor / "User/globalStorage/saoudrizwan.claude-dev"
    shutil.copytree(RECORDED / "data/tasks", storage / "tasks")
    assert [(source.session_id, source.store) for source in found()] == [(TASK, "history")]
    assert found(home.path / "elsewhere") == []


@pytest.mark.parametrize(("variable", "below"), [("CLINE_DIR", ""), ("CLINE_DATA_DIR", "data")])
def test_a_moved_store_is_found(monkeypatch, variable, below):
    monkeypatch.setenv(variable, str(RECORDED / below))
    assert {RESUMED, SUBAGENT, TASK} <= {source.session_id for source in found()}


def test_a_persons_feedback_is_a_prompt_and_a_files_tags_are_not(home):
    write_task(
        home,
        message("user", "<task>\nGo\n</task>"),
        message("assistant", "<read_file>\n<path>/a.xml</path>\n</read_file>"),
        message("user", "[read_file for '/a.xml'] Result:", "<feedback>\nA file\n</feedback>"),
        message("assistant", "<execute_command>\n<command>rm a</command>\n</execute_command>"),
        message(
            "user",
            "[execute_command for 'rm a'] Result:\nThe user denied this operation.\n"
            "<feedback>\nKeep it\n</feedback>",
        ),
        *exchange("attempt_completion", {"result": "Done"}, "<feedback>\nMore\n</feedback>"),
    )
    got = read()
    assert got.prompts() == ["Go", "Keep it", "More"]
    assert (got.of("file.read", "file_path"), got.of("command", "command")) == (["/a.xml"], [])


def test_a_task_without_times_or_counts_takes_them_from_what_was_shown(home):
    counts = {"tokensIn": 900, "tokensOut": 5, "cacheReads": 200, "cacheWrites": 30}
    write_task(
        home,
        message("user", "<task>\nGo\n</task>"),
        message("assistant", "Yes", modelInfo={"modelId": "m", "providerId": "cline"}),
        shown=[{"ts": 1798179929000, "say": "api_req_started", "text": json.dumps(counts)}],
    )
    got = read()
    assert got.tokens() == [(900, 5, 200, 30)]
    assert got.of("prompt", "timestamp")[0].timestamp() == 1798179929


def test_what_is_unknown_is_drift_and_costs_nothing_else(home):
    write_session(home, 7, message("oracle", "?"), message("assistant", {"type": "hum"}, "Yes"))
    got = read()
    assert got.drift == {"unknown role 'oracle'", "unknown content block 'hum'"}
    assert (got.malformed, got.of("agent.message", "message_text")) == (1, ["Yes"])


def test_sessions_are_listed_by_their_last_message(home, data):
    sessions = home.json("handoff", "list", "--harness", "cline")["sessions"]
    listed = {entry["id"]: entry for entry in sessions}
    assert listed[RESUMED]["title"] == listed[TASK]["title"] == REQUEST
    assert listed[RESUMED]["updated_at"].startswith("2026-12-25T06:11:11")
    assert SUBAGENT not in listed
