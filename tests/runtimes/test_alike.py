"""The same deed gives the same rows, whichever format it was written in."""

import pytest

from beacon.core.model.event import Session
from beacon.runtimes.registry import BY_HARNESS, reader_of
from tests.runtimes.reading import FORMATS, new_session, read, sources, sql, sync

WITH_CHILDREN = FORMATS[:3]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_turn_yields_each_thing_once_and_in_order(home, kind):
    session = new_session(home, kind).prompt("Fix it").think("Hm").todos(("Test", "pending"))
    session.command("make", "ok").command("make test", "1 failed", exit_code=2)
    session.write("a.py", "x").edit("a.py", "x", "y").mcp("shop", "find", {"sku": 1}, "Tea")
    session.reply("Fixed").title("Rounding").save()
    got = read()
    noise = ("tool.invoked", "tool.completed", "token.usage")
    assert [action for action in got.of("", "action") if action not in noise] == [
        *("session.started", "prompt.submitted", "agent.reasoning", "todo.updated"),
        *("command.executed", "command.executed", "file.modified", "file.modified"),
        *("mcp.tool_invoked", "agent.message"),
    ]
    assert got.of("todo", "message_text") == ["- [pending] Test"]
    assert got.of("command", "command", "exit_code", "output", "failed") == [
        ("make", 0, "ok", False),
        ("make test", 2, "1 failed", True),
    ]
    assert got.of("file.modified", "file_path", "file_operation", "diff") == [
        ("/home/dev/shop/a.py", "create", "+x"),
        ("/home/dev/shop/a.py", "modify", "-x\n+y"),
    ]
    assert got.of("mcp", "mcp_server", "mcp_tool", "tool_input", "output") == [
        ("shop", "find", '{"sku":1}', "Tea")
    ]
    about = got.sessions["s1"]
    assert (about.title, about.directory, about.branch) == ("Rounding", "/home/dev/shop", "main")
    assert (got.malformed, got.drift) == (0, set())


@pytest.mark.parametrize("kind", FORMATS)
def test_the_same_words_said_twice_are_two_messages(home, kind):
    new_session(home, kind).prompt("Go").reply("Ok").prompt("Go").reply("Ok").reply("Ok").save()
    got = read()
    assert (got.prompts(), got.of("agent.message", "message_text")) == (["Go"] * 2, ["Ok"] * 3)


@pytest.mark.parametrize("kind", WITH_CHILDREN)
def test_input_is_without_the_cache_and_output_has_its_reasoning_once(home, kind):
    session = new_session(home, kind, model="Vendor/Model-X").prompt("Go")
    session.reply(input=10, output=40, cache_read=900, cache_write=5).reply().reply().save()
    got = read()
    assert got.tokens() == [(10, 40, 900, 5), (100, 20, 0, 0), (100, 20, 0, 0)]
    assert set(got.of("token.usage", "model")) == {"model-x"}


@pytest.mark.parametrize("kind", WITH_CHILDREN)
def test_a_compaction_gives_its_summary_and_no_prompt(home, kind):
    new_session(home, kind).prompt("Go").reply().compact("So far").save()
    got = read()
    assert (got.of("session.summary", "message_text"), got.prompts()) == (["So far"], ["Go"])


@pytest.mark.parametrize("kind", WITH_CHILDREN)
def test_forks_and_subagents_have_only_what_is_their_own(home, kind):
    parent = new_session(home, kind).prompt("Go").command("one").reply(input=1).save()
    parent.subagent("s2", "Count").command("two").reply(input=2).save()
    fork = parent.fork("s3").prompt("Go").command("three").reply(input=3).save()
    fork.fork("s4").prompt("Go").command("four").reply(input=4).save()
    parent.prompt("Go").save()
    got = read()
    assert got.of("command", "command") == ["one", "two", "three", "four"]
    assert got.of("token", "session_id", "input_tokens") == [(f"s{n}", n) for n in (1, 2, 3, 4)]
    assert got.prompts() == ["Go", "Go", "Count", "Go", "Go"]
    assert {key: (s.relation, s.parent_session_id) for key, s in got.sessions.items()} == {
        "s1": (None, None),
        "s2": ("subagent", "s1"),
        "s3": ("fork", "s1"),
        "s4": ("fork", "s3"),
    }


def test_rewound_turns_are_superseded_and_still_count(home):
    sessions = [new_session(home, kind, kind) for kind in WITH_CHILDREN]
    for session in sessions:
        session.prompt("One").reply().prompt("Two").reply().prompt("Three").reply().save()
    sync()
    for session in sessions:
        rest = session.rewind(2).prompt("Four").reply().prompt("Five").reply().save()
        rest.rewind().prompt("Six").reply().save()
    sync()
    kept = """SELECT list(prompt_text ORDER BY position) FROM facts
        WHERE action = 'prompt.submitted' AND NOT superseded GROUP BY session_id"""
    assert sql(kept) == [(["One", "Four", "Six"],)] * 3
    assert sql("SELECT prompts, input_tokens FROM sessions") == [(6, 600)] * 3


def test_a_transcript_that_its_runtime_deleted_stays_in_the_store(home):
    sessions = [new_session(home, kind, kind).prompt("Go").save() for kind in FORMATS]
    sync()
    for session in sessions:
        session.path.unlink()
    sync()
    assert sql("SELECT prompts, source_present FROM sessions") == [(1, False)] * 4


@pytest.mark.parametrize("kind", ["claude", "paginated"])
def test_a_glance_finds_the_first_prompt_and_the_last_title_without_the_middle(home, kind):
    session = new_session(home, kind).prompt("First").reply().prompt("Middle")
    session.command("big", "x" * 2_000_000).prompt("Last").title("Named").save()
    (source,) = sources()
    items = list(reader_of(BY_HARNESS[source.harness]).glance(source))
    assert [item.title for item in items if isinstance(item, Session)][-1] == "Named"
    assert [text for i in items if (text := getattr(i, "prompt_text", None))] == ["First", "Last"]
