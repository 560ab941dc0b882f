"""Input that once cost a whole file, a listing, or minutes of searching."""

import json
import sys

import pytest

from beacon.sync.catalog import Catalog
from tests.runtimes import logs
from tests.runtimes.reading import new_session, read
from tests.support.hermes import HermesSession
from tests.support.opencode import change

MANY = 100_000
"""Enough that a search which is not linear would not end."""
LAST_MILLISECOND = 253_402_300_799_999.5


def cline_task(home, *texts):
    roles = ("user", "assistant") * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    home.write(".cline/data/tasks/1/api_conversation_history.json", json.dumps(messages))
    return logs.read("cline")


def test_a_rollout_that_names_itself_as_its_parent_is_not_taken_for_a_copy(home):
    new_session(home, "legacy", forked_from_id="s1").prompt("One").reply().save()
    assert read().prompts() == ["One"]


@pytest.mark.parametrize("time", [1e16, float("inf")])
def test_a_time_beyond_the_calendar_does_not_stop_the_listing(home, time):
    HermesSession(home, "odd").say("user", "One", timestamp=time)
    HermesSession(home, "plain").say("user", "Two")
    assert [entry.id for entry in Catalog().entries()] == ["plain", "odd"]


def test_a_turn_is_taken_back_even_in_the_last_moment_of_the_calendar(home):
    session = HermesSession(home).say("user", "One").say("user", "Two", timestamp=LAST_MILLISECOND)
    got = logs.read("hermes")
    change(session.database, "DELETE FROM messages WHERE content = 'Two'")
    assert len(logs.read("hermes", got).of("session.rewound", "rewound_to")) == 1


def test_a_torn_cline_file_is_partial_however_deep_it_is_nested(home):
    for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
        home.write(
            f".cline/data/sessions/{depth}/{depth}.messages.json", f"[{'[' * depth}{']' * depth},"
        )
    assert len(logs.read("cline").sessions) == 150


@pytest.mark.parametrize("opening", ["<a>", "<content>", "--- SEARCH\n===\n"])
def test_openings_without_ends_do_not_stall_a_cline_task(home, opening):
    diff = f"<diff>{opening * MANY}</diff>{opening * MANY}"
    call = f"<replace_in_file><path>/a</path>{diff}</replace_in_file>"
    got = cline_task(home, "<task>\n" * MANY, call, "[replace_in_file for 'a'] Result:\nSaved")
    assert got.of("file.modified", "file_path") == ["/a"]


@pytest.mark.parametrize("text", ["<cwd>" * MANY, "<" + "a " * MANY], ids=["cwd", "tag"])
def test_openings_without_ends_do_not_stall_a_rollout(home, text):
    session = new_session(home, "bare")
    del session.records[2:]
    session.prompt(text).save()
    assert read().prompts()[0][:100] == text[:100]


@pytest.mark.parametrize("quote", "\"'`")
def test_a_string_without_an_end_does_not_stall_the_search_for_a_plan(home, quote):
    script = 'tools.update_plan({plan: [{step: "Go"}]});' + f"{quote}\\" * MANY
    new_session(home, "paginated").prompt("One").tool("exec", script, "Script completed").save()
    assert read().of("todo.updated", "message_text") == ["- [pending] Go"]


def test_openings_without_ends_do_not_stall_a_cursor_transcript(home):
    record = {"role": "user", "message": {"content": "<user_query>" * MANY}}
    logs.append(home.path / ".cursor/projects/shop/agent-transcripts/s1/s1.jsonl", record)
    assert logs.read("cursor").prompts()[0].startswith("<user_query>")


def test_a_deeply_nested_workspace_file_costs_a_copilot_session_only_its_name(home):
    said = {"type": "user.message", "data": {"content": "Go"}}
    logs.append(home.path / ".copilot/session-state/s1/events.jsonl", said)
    home.write(".copilot/session-state/s1/workspace.yaml", f"name: A\nb: {'[' * MANY}{']' * MANY}")
    got = logs.read("copilot")
    assert (got.prompts(), got.sessions["s1"].title) == (["Go"], "Go")
