"""What only Cursor's transcripts do. The one here is written from the format, not recorded."""

import os
from datetime import UTC, datetime

import pytest

from tests.runtimes.logs import append, lay, read, read_line_by_line
from tests.runtimes.reading import sql, sync

SESSION = "5d1f7c0e-3b52-4a69-9c41-7e0a2b6d8f13"


@pytest.fixture
def path(home):
    lay(home, ".cursor")
    return next(home.path.rglob(f"{SESSION}.jsonl"))


def says(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


def uses(name, **given):
    block = {"type": "tool_use", "name": name, "input": given}
    return {"role": "assistant", "message": {"content": [block]}}


def test_deeds_are_given_without_ids_results_or_open_calls(path):
    got = read("cursor")
    assert (got.drift, got.malformed) == (set(), 0)
    assert got.prompts()[0] == "Add a discount helper to the cart and run the checks."
    assert got.of("agent.message", "message_text")[0] == "I'll read the cart module first."
    assert got.of("command.executed", "command") == ["make check"] * 2
    assert got.of("file.", "file_operation", "file_path") == [
        ("read", "/home/dev/shop/cart.py"),
        ("create", "/home/dev/shop/discount.py"),
        ("modify", "/home/dev/shop/cart.py"),
        ("delete", "/home/dev/shop/notes.txt"),
    ]
    assert got.of("tool.", "action") == []
    unknowns = got.of("", "fidelity", "call_id", "exit_code", "output")
    assert set(unknowns) == {("inferred", None, None, None)}


def test_the_time_stays_that_of_the_file_when_it_was_first_seen(path):
    first_seen = datetime(2026, 1, 2, tzinfo=UTC)
    os.utime(path, (first_seen.timestamp(),) * 2)
    got = read("cursor")
    append(path, says("user", "<user_query>More</user_query>"))
    assert read("cursor", got).prompts()[-1] == "More"
    assert set(got.of("", "timestamp")) == {first_seen}


def test_reading_line_by_line_ends_as_reading_once_does(path):
    fields = ("event_id", "position", "directory", "file_path", "command")
    assert read_line_by_line("cursor", path).of("", *fields) == read("cursor").of("", *fields)


def test_the_directory_is_unknown_until_the_trust_file_names_it(home, path):
    trust = path.parents[2] / ".workspace-trusted"
    aside = trust.rename(home.path / "aside")
    sync()
    assert sql("SELECT directory, file_changes FROM sessions") == [(None, 3)]
    aside.rename(trust)
    sync()
    assert sql("SELECT directory, file_changes FROM sessions") == [("/home/dev/shop", 3)]


def test_a_subagent_is_a_session_of_its_own(path):
    append(path.parent / "subagents/sub.jsonl", says("user", "<rules>Be brief</rules>\nCount"))
    got = read("cursor")
    assert got.sessions["sub"].parent_session_id == SESSION
    assert got.of("prompt", "prompt_text", "delegated", session="sub") == [("Count", True)]


def test_todos_merge_and_unknown_records_are_reported(path):
    append(
        path,
        uses("TodoWrite", todos=[{"id": "1", "content": "Fix"}, {"id": "2", "content": "Test"}]),
        uses("TodoWrite", merge=True, todos=[{"id": "1", "status": "completed"}]),
        {"type": "novelty"},
    )
    got = read("cursor")
    assert got.of("todo.updated", "message_text")[-1] == "- [completed] Fix\n- [pending] Test"
    assert got.drift == {"unknown record type 'novelty'"}
