import json
from collections import Counter

from tests.support.claude import ClaudeSession
from tests.support.rules import UPLOAD, alerted, install
from tests.support.store import rows, sync
from tests.support.transcript import marker

COUNTS = """SELECT session_id, prompts, commands, failed_commands, file_changes, input_tokens
    FROM sessions ORDER BY 1"""


def line(action, second, session="old", method="hook", **fields):
    event = {"action": action, "id": f"{session}-{method}-{second}"}
    return json.dumps(
        {
            "timestamp": f"2026-12-01T09:00:{second:02d}.000000000Z",
            "event": event,
            "harness": {"name": "claude", "collection_method": method},
            "session": {"id": session, "working_directory": "/home/dev/shop"},
            **fields,
        }
    )


def test_a_log_and_its_rotations_come_in_once_redacted_and_linked(home):
    prompt = {"text": f"token=hunter2hunter2 {marker('codex', 'before')}"}
    link = {"source_harness": "codex_cli", "source_session_id": "before"}
    older = [
        line("prompt.submitted", 1, prompt=prompt),
        line("session.handoff", 2, handoff=link),
        line("prompt.submitted", 1, method="otlp", prompt=prompt),
    ]
    newer = [
        line("command.executed", 3, command={"command": "make", "exit_code": 2, "output": "no"}),
        "not json",
        line("file.created", 4, file={"path": "a.py"}),
        line("agent.message", 5, message="Done.", gen_ai={"usage": {"input_tokens": 7}}),
    ]
    home.write("logs/runtime.jsonl.1", "\n".join(older))
    log = home.write("logs/runtime.jsonl", "\r\n".join(newer))
    first = home.json("endpoint", "import", log)
    assert (first["files"], first["lines"], first["malformed_lines"]) == (2, 7, 1)
    assert home.json("endpoint", "import", log.parent)["events_emitted"] == 0
    assert rows(COUNTS) == [("old", 1, 1, 1, 1, 7)]
    assert rows("SELECT source_session_id, collection_methods FROM handoffs") == [
        ("before", ["hook", "otlp"])
    ]
    assert "hunter2" not in str(rows("FROM events"))
    assert rows("SELECT file_path FROM facts WHERE file_operation = 'create'") == [
        ("/home/dev/shop/a.py",)
    ]


def test_what_a_sync_has_too_counts_once_in_either_order(home):
    for name in ("first", "second"):
        ClaudeSession(home, name).prompt("Go.").command("make").reply(input=100).save()
        lines = [
            line("prompt.submitted", 0, name, "poll", prompt={"text": "Go."}),
            line("command.executed", 2, name, "poll", command={"command": "make"}),
            line("token.usage", 3, name, "poll", gen_ai={"usage": {"input_tokens": 100}}),
        ]
        if name == "first":
            sync()
        home.run("endpoint", "import", home.write("runtime.jsonl", "\n".join(lines)))
    sync()
    assert rows(COUNTS) == [("first", 1, 1, 0, 0, 100), ("second", 1, 1, 0, 0, 100)]
    assert Counter(rows("SELECT is_fact FROM events WHERE road > 0")) == {(False,): 6}


def test_imported_history_raises_alerts_and_pages_nobody(home):
    home.configure('[[alerts.sinks]]\ntype = "file"\npath = "sent.jsonl"')
    install(home, "r", UPLOAD)
    log = home.write("runtime.jsonl", line("command.executed", 1, command={"command": "upload"}))
    home.run("endpoint", "import", log)
    assert alerted("r") == ["old"]
    assert not (home.beacon_folder / "sent.jsonl").exists()


def test_a_file_that_is_no_such_log_is_refused(home):
    other = home.write("other.jsonl", '{"type": "user"}')
    assert "runtime.jsonl" in home.run("endpoint", "import", other, code=1).stderr
    assert "does not exist" in home.run("endpoint", "import", "nowhere", code=1).stderr
