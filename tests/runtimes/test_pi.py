"""What only pi's sessions do."""

from tests.runtimes.logs import append, lay, read, read_line_by_line
from tests.runtimes.reading import sql, sync

RECORDED = "01a2abd3-9702-745b-b43f-41972c2095bc"
CURRENT = "SELECT prompt_text FROM facts WHERE prompt_text NOT NULL AND NOT superseded ORDER BY 1"


def begin(home, session_id="s1", at="09:00", **header):
    path = home.path / f".pi/agent/sessions/--shop--/2026-12-25T09-00-00-000Z_{session_id}.jsonl"
    time = f"2026-12-25T{at}:00Z"
    append(path, {"type": "session", "id": session_id, "timestamp": time, "cwd": "/shop", **header})
    return path


def entry(key, parent, kind="message", at="09:01", **fields):
    time = f"2026-12-25T{at}:00Z"
    return {"type": kind, "id": key, "parentId": parent, "timestamp": time, **fields}


def turn(name, parent, at="09:01"):
    reply = {"role": "assistant", "content": "Done", "model": "m", "usage": {"input": 10}}
    return (
        entry(f"{name}?", parent, at=at, message={"role": "user", "content": name}),
        entry(name, f"{name}?", at=at, message=reply),
    )


def test_a_recorded_session_has_its_commands_files_and_tokens(home):
    lay(home, ".pi")
    got = read("pi")
    assert (got.drift, got.malformed) == (set(), 0)
    assert got.of("command.executed", "exit_code", "output", session=RECORDED) == [
        (0, "discount.py\n"),
        (3, "1 check failed"),
        (0, "1\n"),
    ]
    assert got.of("file.modified", "file_path") == [
        f"/home/dev2/shop/{name}" for name in ("discount.py", "cart.py", "README.md")
    ]
    assert got.of("tool.failed", "tool_name") == ["edit"]
    assert list(map(sum, zip(*got.tokens(RECORDED), strict=True))) == [16050, 355, 2450, 0]


def test_a_branch_is_superseded_only_while_another_is_current(home):
    path = begin(home)
    append(path, *turn("a", None), *turn("b", "a"))
    sync()
    append(path, *turn("c", "a"))
    sync()
    assert sql(CURRENT) == [("a",), ("c",)]
    append(path, *turn("d", "b"))
    sync()
    assert sql(CURRENT) == [("a",), ("b",), ("d",)]
    assert sql("SELECT input_tokens FROM sessions") == [(40,)]


def test_reading_line_by_line_ends_as_reading_once_does(home):
    lay(home, ".pi")
    (path,) = home.path.rglob(f"*{RECORDED}.jsonl")
    append(path, *turn("a", "ce959644"), *turn("b", None), *turn("c", "33107017"), *turn("d", "c"))
    assert read_line_by_line("pi", path).events == read("pi").events


def test_a_damaged_entry_supersedes_nothing(home):
    path = begin(home)
    append(path, *turn("a", None), "torn", *turn("c", "lost"))
    got = read("pi")
    assert got.of("prompt", "prompt_text", "superseded") == [("a", False), ("c", False)]
    assert got.malformed == 1


def test_what_a_fork_copied_belongs_to_its_parent(home):
    append(begin(home), *turn("a", None))
    fork = begin(home, "s2", at="10:00", parentSession="/elsewhere/2026-12-25T09_s1.jsonl")
    append(fork, *turn("a", None), *turn("b", "a", at="10:01"))
    got = read("pi")
    assert got.of("prompt", "session_id", "prompt_text") == [("s1", "a"), ("s2", "b")]
    assert (got.sessions["s2"].parent_session_id, got.sessions["s2"].relation) == ("s1", "fork")


def test_names_compactions_and_typed_commands_are_read_and_unknown_entries_reported(home):
    typed = {"role": "bashExecution", "command": "false", "output": "", "exitCode": 1}
    append(
        begin(home),
        *turn("a", None),
        entry("b", "a", message=typed),
        entry("c", "b", "compaction", summary="So far"),
        entry("d", "c", "session_info", name="Cart"),
        entry("e", "d", "novelty"),
    )
    got = read("pi")
    assert got.of("command.executed", "command", "exit_code") == [("false", 1)]
    assert got.of("session.summary", "message_text") == ["So far"]
    assert got.sessions["s1"].title == "Cart"
    assert got.drift == {"unknown entry type 'novelty'"}


def test_a_flat_folder_is_found_by_its_variable(home, monkeypatch):
    path = begin(home)
    append(path, *turn("a", None))
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(path.parent.rename(home.path / "flat")))
    assert read("pi").prompts() == ["a"]
