import pytest

from beacon.rules.fields import fields
from tests.rules.trial import outcomes, store_of
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import column, sync

RESULT = "gen_ai.tool.call.result_text"
ARGUMENTS = "gen_ai.tool.call.arguments_text"
INSTRUCTIONS = "gen_ai.system_instructions_text"
READ = {"event": {"action": "file.read"}}


def call(**parts):
    return {"gen_ai": {"tool": {"call": parts}}}


def read(name, *events):
    return outcomes(store_of(events), fields()[name].value)


def stored(name, rows="true"):
    value = fields()[name].value
    return column(f"SELECT {value} FROM events WHERE {rows} AND {value} <> '' ORDER BY position")


def test_a_result_is_its_string_leaves_by_sorted_key_without_the_wrapping_of_blocks():
    blocks = [
        {"type": "text", "text": "one", "annotations": {"audience": ["user"]}, "_meta": {"a": "b"}},
        {"type": "image", "mimeType": "image/png", "data": "aGk="},
        {"type": "resource", "resource": {"mimeType": "text/plain", "text": "two", "blob": "aGk="}},
    ]
    results = {
        "plain": "plain",
        "first\nlast": {"z": ["last", 3, True, None], "a": {"b": "first"}},
        "kept\nalso": {"type": "also", "data": "kept"},
        "one\ntwo": {"content": blocks},
        "a" + "é" * 2047: "a" + "é" * 3000,
    }
    assert read(RESULT, *(READ | call(result=each) for each in results.values())) == list(results)


def test_a_result_has_text_only_when_it_comes_from_outside():
    outside = [
        READ,
        {"event": {"action": "mcp.tool_invoked"}},
        {"mcp": {"server": "docs"}},
        {"tool": {"name": "WebFetch"}},
        {"tool": {"name": "web_search"}},
        {"tool": {"path": "https://example.com/a"}},
    ]
    others = [
        {"event": {"action": "command.executed", "category": "command"}},
        {"tool": {"name": "Grep", "path": "/etc"}, "mcp": {"server": ""}},
        READ | {"content": {"included": False}},
        READ | {"content": {"included": True, "retention": "metadata"}},
    ]
    assert read(RESULT, *(each | call(result="hi") for each in outside)) == ["hi"] * len(outside)
    assert read(RESULT, *(each | call(result="hi") for each in others)) == [""] * len(others)


def test_a_result_and_a_commands_output_are_not_taken_for_each_other():
    event = {"event": {"action": "command.executed", "category": "command"}}
    assert read("command.output", event | call(result="hi")) == [""]
    assert read(RESULT, READ | {"command": {"output": "hi"}}) == [""]


@pytest.mark.parametrize("name", [RESULT, ARGUMENTS, INSTRUCTIONS])
def test_a_value_given_for_a_derived_field_is_ignored(name):
    assert read(name, READ | {name: "forged"}) == [""]


def test_arguments_have_text_until_the_call_has_a_result():
    arguments = {"url": "https://example.com", "retries": 2, "body": ["a"]}
    events = call(arguments=arguments), call(arguments=arguments, result="done")
    assert read(ARGUMENTS, *events) == ["a\nhttps://example.com", ""]


def test_instructions_are_their_text_parts_each_cut_and_cut_in_all():
    parts = [{"type": "text", "content": "a"}, {"type": "image", "content": "b"}, "c" * 5000]
    events = ({"gen_ai": {"system_instructions": each}} for each in (parts, ["d" * 4000] * 20))
    mixed, long = read(INSTRUCTIONS, *events)
    assert (mixed, len(long)) == ("a\n" + "c" * 4096, 65_536)


def test_synced_events_have_the_derived_text_too(home):
    claude = ClaudeSession(home, "c1").prompt("Go").read("a.md", "from a file")
    claude.command("ls", "from a shell").tool("Grep", {"pattern": "x"}, "from a search")
    claude.tool("WebFetch", {"url": "https://example.com", "n": 1}, "from the web")
    claude.mcp("docs", "find", {"query": {"words": ["it's"]}}, "password=hunter2hunter2").save()
    CodexSession(home, "x1").prompt("Go").mcp("docs", "find", {"q": "cart"}, "from MCP").save()
    sync()

    *plain, secret = stored(RESULT, "session_id = 'c1'")
    assert plain == ["from a file", "from the web"]
    assert secret == "password=[REDACTED]"
    assert stored(ARGUMENTS, "session_id = 'c1'") == [
        *("/home/dev/shop/a.md", "ls", "x", "https://example.com", "it's")
    ]
    assert stored(RESULT, "session_id = 'x1'") == ["from MCP"]
    assert stored(ARGUMENTS, "session_id = 'x1'") == ["cart"]
    assert stored("command.output") == ["from a shell"]
    assert set(stored("event.id")) == set(column("SELECT event_id::VARCHAR FROM events"))
