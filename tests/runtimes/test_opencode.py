"""What only OpenCode's and Kilo's stores do."""

import json
import os

import pytest

from beacon.runtimes.opencode import reader as opencode
from beacon.runtimes.registry import BY_HARNESS
from tests.runtimes.reading import Reading, sql, sync
from tests.support.opencode import FIRST, change, clone, lay

REQUEST = "Add a discount helper to the cart and run the checks."
LATER = 1_798_180_000_000
LS = "prt_2abd30ac1001PYXcwOEUPf5Jvv"


@pytest.fixture
def database(home):
    return lay(home.path)


def sources(harness="opencode", root=None):
    problems = []
    found = list(opencode.discover(harness, root or BY_HARNESS[harness].root(), problems))
    assert problems == []
    assert found
    return found


def read(harness="opencode"):
    return Reading().again(*sources(harness))


def set_in_part(database, path, value):
    change(database, "UPDATE part SET data = json_set(data, ?, ?) WHERE id = ?", path, value, LS)


def standing_prompts():
    rows = sql(
        f"""SELECT prompt_text FROM events WHERE session_id = '{FIRST}' AND NOT superseded
        AND action = 'prompt.submitted' ORDER BY position"""
    )
    return [text for (text,) in rows]


@pytest.mark.parametrize("part", ["opencode/opencode.db", "opencode/storage", "kilo/kilo.db"])
def test_every_recorded_layout_tells_the_same_story(home, part):
    lay(home.path, part)
    found = read(part.partition("/")[0])
    assert REQUEST in found.prompts()
    assert (800, 30, 200, 0) in found.tokens()
    assert {0, 3} <= set(found.of("command.executed", "exit_code"))
    changed = found.of("file.modified", "file_path", "file_operation")
    assert ("/home/dev2/shop/discount.py", "create") in changed
    assert "/home/dev2/shop/README.md" in found.of("tool.failed", "file_path")
    assert (found.drift, found.malformed) == (set(), 0)


def test_a_subagent_names_its_parent_and_its_task_is_no_persons_prompt(database):
    found, child = read(), "ses_d542c773dffecDgHXGRBG2gxiT"
    assert found.sessions[child].parent_session_id == "ses_d542c8333ffe9JZPl0XtlgkHz3"
    assert found.of("prompt.submitted", "delegated", session=child) == [True]


def test_a_part_rewritten_with_no_new_time_or_length_has_only_its_session_read(home, database):
    clone(database, 3)
    set_in_part(database, "$.state.status", "running")
    sync()
    codes = f"""SELECT exit_code FROM events WHERE session_id = '{FIRST}'
        AND action = 'command.executed' AND command = 'ls discount.py'"""
    assert sql(codes) == []
    set_in_part(database, "$.state.status", "completed")
    sync()
    assert sql(codes) == [(0,)]
    set_in_part(database, "$.state.metadata.exit", 7)
    report = home.json("endpoint", "opencode", "sync")
    assert (report["traces"], report["traces_changed"], report["events_emitted"]) == (7, 1, 1)
    assert sql(codes) == [(7,)]


def test_a_command_that_was_killed_is_no_success(database):
    set_in_part(database, "$.state.metadata.exit", None)
    assert ("ls discount.py", None) in read().of("command.executed", "command", "exit_code")


def test_a_database_at_rest_is_not_opened_until_it_changes(database, monkeypatch):
    os.utime(database, (1e9, 1e9))
    sync()
    with monkeypatch.context() as patch:
        patch.setattr("sqlite3.connect", None)
        sync()
    change(database, "UPDATE session SET title = 'Renamed' WHERE id = ?", FIRST)
    os.utime(database, (2e8, 2e8))
    sync()
    assert sql("SELECT session_id FROM sessions WHERE title = 'Renamed'") == [(FIRST,)]


@pytest.mark.parametrize("seen_pending", [True, False])
def test_a_reverted_turn_is_superseded_and_its_successor_is_not(database, seen_pending):
    sync()
    before = standing_prompts()
    users = "SELECT id FROM message WHERE session_id = ? AND data LIKE '%\"user\"%' ORDER BY id"
    (second,) = change(database, users, FIRST)[1]
    revert = json.dumps({"messageID": second})
    for value, standing in [(revert, [REQUEST]), (None, before), (revert, [REQUEST])]:
        if seen_pending:
            change(database, "UPDATE session SET revert = ? WHERE id = ?", value, FIRST)
            sync()
            assert standing_prompts() == standing
    change(database, "UPDATE session SET revert = NULL")
    change(database, "DELETE FROM message WHERE session_id = ? AND id >= ?", FIRST, second)
    user, text = '{"role": "user"}', '{"type": "text", "text": "Another way"}'
    change(database, "INSERT INTO message VALUES ('msg_z', ?, ?, 0, ?)", FIRST, LATER, user)
    change(database, "INSERT INTO part VALUES ('prt_z', 'msg_z', ?, 0, 0, ?)", FIRST, text)
    sync()
    assert standing_prompts() == [REQUEST, "Another way"]


@pytest.mark.parametrize("frozen_tables", [True, False])
def test_the_second_generation_is_merged_with_the_first_by_id(database, frozen_tables):
    before = read().prompts(FIRST)
    change(database, "CREATE TABLE session_v2 AS SELECT * FROM session WHERE id = ?", FIRST)
    state = {"status": "completed", "input": {"command": "make"}, "structured": {"exit": 2}}
    reply = {
        "model": {"id": "next-model"},
        "tokens": {"input": 7, "output": 2, "reasoning": 1},
        "content": [{"type": "tool", "id": "c1", "name": "shell", "state": state}],
    }
    rows = [
        ("msg_2abd2e8940014Ar321iXk6gRt0", "user", 1798179055764, {"text": REQUEST}),
        ("msg_w", "synthetic", LATER, {"text": "Injected"}),
        ("msg_x", "user", LATER, {"text": "Build it"}),
        ("msg_y", "assistant", LATER, reply),
        ("msg_z", "compaction", LATER, {"summary": "So far"}),
    ]
    for seq, (key, kind, time, data) in enumerate(rows):
        values = (key, FIRST, kind, seq, time, time, json.dumps(data))
        change(database, "INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *values)
    for table in () if frozen_tables else ("part", "message", "session"):
        change(database, f"DROP TABLE {table}")
    found = read()
    assert found.prompts(FIRST) == [*(before if frozen_tables else [REQUEST]), "Build it"]
    assert found.of("command.executed", "command", "exit_code", session=FIRST)[-1] == ("make", 2)
    assert found.tokens(FIRST)[-1] == (7, 3, 0, 0)
    assert (found.of("session.summary", "message_text"), found.drift) == (["So far"], set())


def test_the_database_beats_the_older_folders(home, database):
    lay(home.path, "opencode/storage")
    (old,) = [source.session_id for source in sources() if source.store == "legacy"]
    change(database, "UPDATE session SET id = ? WHERE id = ?", old, FIRST)
    assert [source.store for source in sources() if source.session_id == old] == ["sqlite"]


def test_a_database_is_found_by_its_variable_or_as_the_root(database, monkeypatch):
    moved = database.rename(database.with_name("my #1?.db"))
    assert len(sources(root=moved)) == 4
    monkeypatch.setenv("OPENCODE_DB", moved.name)
    assert len(sources()) == 4


def test_drift_and_damage_are_told_and_cost_nothing_else(database):
    before = read().prompts()
    set_in_part(database, "$.type", "hologram")
    change(database, "UPDATE part SET data = '{\"ty' WHERE id = 'prt_2abd3028c0013hdHnbnhYfFrAH'")
    change(database, "ALTER TABLE session DROP COLUMN title")
    found = read()
    assert found.drift == {"unknown part type 'hologram'", "no column session.title"}
    assert (found.malformed, found.prompts()) == (1, before)
