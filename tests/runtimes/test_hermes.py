"""What only Hermes's database does."""

from beacon.runtimes.hermes import reader as hermes
from tests.runtimes.reading import Reading, sql, sync
from tests.support.hermes import HermesSession
from tests.support.opencode import change


def read(home):
    return Reading().again(*hermes.discover("hermes", home.path / ".hermes", []))


def test_commands_files_and_failures_come_from_the_results(home):
    session = HermesSession(home).say("user", "Fix it")
    session.call("terminal", {"command": "make"}, {"output": "no", "exit_code": 3, "error": None})
    session.call("write_file", {"path": "a.py", "content": "x"}, {"bytes_written": 1})
    session.call("patch", {"path": "b.py", "old_string": "x", "new_string": "y"}, {"success": True})
    session.call("patch", {"patch": "*** Update File: c.py\n-x\n+y"}, {"success": True})
    session.call("patch", {"path": "d.py", "old_string": "x"}, {"error": "No match"})
    found = read(home)
    assert found.of("command.executed", "command", "exit_code", "output") == [("make", 3, "no")]
    assert found.of("file.modified", "file_path") == [f"/home/dev/shop/{n}.py" for n in "abc"]
    assert found.of("tool.failed", "output") == ["No match"]
    assert (found.prompts(), found.drift, found.malformed) == (["Fix it"], set(), 0)


def test_a_total_that_grows_is_counted_once(home):
    session = HermesSession(home, input_tokens=10, output_tokens=2).say("user", "Go")
    sync()
    change(session.database, "UPDATE sessions SET input_tokens = 25")
    sync()
    assert sql("SELECT input_tokens, model FROM events WHERE action = 'token.usage'") == [
        (25, "hermes-4")
    ]


def test_turns_that_were_undone_or_deleted_are_superseded(home):
    session = HermesSession(home).say("user", "One").say("user", "Two").say("user", "Three")
    sync()
    change(session.database, "UPDATE messages SET active = 0 WHERE content = 'Two'")
    change(session.database, "DELETE FROM messages WHERE content = 'Three'")
    session.say("user", "Four")
    sync()
    standing = "SELECT prompt_text FROM events WHERE prompt_text NOTNULL AND NOT superseded"
    assert sql(f"{standing} ORDER BY position") == [("One",), ("Four",)]


def test_a_child_is_a_subagent_unless_it_takes_over_after_a_compression(home):
    HermesSession(home, "h1", ended_at=1.8e9, end_reason="compression")
    HermesSession(home, "h2", parent_session_id="h1").say("user", "Count")
    later = HermesSession(home, "h3", parent_session_id="h1", started_at=1.8e9)
    later.say("user", "[CONTEXT COMPACTION] So far")
    found = read(home)
    assert [found.sessions[key].relation for key in ("h2", "h3")] == ["subagent", "fork"]
    assert found.of("prompt.submitted", "prompt_text", "delegated") == [("Count", True)]


def test_a_missing_column_or_unknown_role_is_drift(home):
    session = HermesSession(home).say("user", "Go").say("oracle", "Hm")
    change(session.database, "ALTER TABLE messages DROP COLUMN active")
    found = read(home)
    assert found.drift == {"no column messages.active", "unknown role 'oracle'"}
    assert found.prompts() == ["Go"]
