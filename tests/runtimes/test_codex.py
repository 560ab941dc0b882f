"""What only Codex's rollouts do."""

import json

import pytest
import zstandard

from tests.runtimes.reading import lay_live, read, sql, sync
from tests.support.codex import CodexSession

PLAN = "- [in_progress] Fix rounding\n- [pending] Add a test"


def legacy(home, session_id="s1", **settings):
    return CodexSession(home, session_id, layout="legacy", **settings)


def repeat_last_count(session, of=None):
    payloads = [record["payload"] for record in (of or session).records]
    info = [payload["info"] for payload in payloads if payload.get("info")][-1]
    return session.event("token_count", info=info)


@pytest.mark.parametrize("layout", ["paginated", "legacy"])
def test_a_count_that_is_repeated_or_empty_adds_nothing(home, layout):
    session = CodexSession(home, layout=layout).prompt("One").reply()
    repeat_last_count(session).event("token_count", info=None).prompt("Two")
    repeat_last_count(session).reply(input=7).save()
    assert read().tokens() == [(100, 20, 0, 0), (7, 20, 0, 0)]


def test_a_count_that_comes_before_its_record_is_the_same_call(home):
    session = CodexSession(home).prompt("Go").reply()
    session.records[-2:] = reversed(session.records[-2:])
    session.save()
    assert read().tokens() == [(100, 20, 0, 0)]


def test_a_count_with_only_totals_gives_their_growth(home):
    session = legacy(home).prompt("Go")
    for total in (100, 250):
        session.event("token_count", info={"total_token_usage": {"input_tokens": total}})
    session.save()
    assert read().of("token.usage", "input_tokens") == [100, 150]


@pytest.mark.parametrize("layout", ["paginated", "legacy"])
def test_a_fork_that_restates_its_parents_total_is_not_charged_for_it(home, layout):
    parent = CodexSession(home, "s1", layout=layout).prompt("One").reply().save()
    fork = parent.fork("s2")
    fork.records = [r for r in fork.records if r["payload"].get("type") != "token_count"]
    repeat_last_count(fork.prompt("Two"), of=parent).reply(input=7).save()
    assert read().tokens("s2") == [(7, 20, 0, 0)]


@pytest.mark.parametrize("timestamps", ["old", "fresh"])
@pytest.mark.parametrize("parent_named_by", ["header", "copied header"])
def test_an_older_forks_copy_belongs_to_its_parent(home, timestamps, parent_named_by):
    parent = legacy(home).prompt("One").command("ls").reply().save()
    fork = parent.fork("s2")
    if timestamps == "old":
        fork.records[1:] = parent.records
    if parent_named_by == "copied header":
        del fork.records[0]["payload"]["forked_from_id"]
    fork.prompt("Two").reply(input=7).save()
    got = read()
    assert (got.prompts("s2"), got.tokens("s2")) == (["Two"], [(7, 20, 0, 0)])
    assert got.of("command", "session_id") == [got.sessions["s2"].parent_session_id] == ["s1"]


@pytest.mark.parametrize(
    ("version", "own"), [(7, ["Two"]), (4, ["One", "Two"])], ids=["by age", "random"]
)
def test_without_the_parent_a_copy_is_known_only_by_ids_that_sort_by_age(home, version, own):
    before, forked, after = (f"01a2abd{n}-0000-{version}000-8000-000000000000" for n in (1, 2, 3))
    fork = legacy(home, forked, forked_from_id="gone")
    for turn_id, text in ((before, "One"), (after, "Two")):
        fork.event("task_started", turn_id=turn_id).queued(text).reply()
    fork.save()
    got = read()
    assert (got.prompts(), len(got.tokens())) == (own, len(own))


def test_a_later_fork_is_compared_with_all_that_its_parent_has_by_then(home):
    parent = legacy(home).prompt("One").reply().save()
    parent.fork("s2").prompt("Two").save()
    assert read().prompts("s2") == ["Two"]
    parent.prompt("Three").command("ls").reply().save()
    parent.fork("s3").prompt("Four").save()
    assert read().prompts("s3") == ["Four"]


def test_an_older_subagent_that_copied_nothing_keeps_everything(home):
    legacy(home).prompt("Count").reply().save()
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}}
    legacy(home, "s2", source=spawned).prompt("Count").reply().save()
    got = read()
    assert (got.prompts("s2"), got.tokens("s2")) == (["Count"], [(100, 20, 0, 0)])


def test_archiving_compressing_and_unpacking_add_no_rows(home):
    session = CodexSession(home).prompt("One").reply().save()
    sync()
    rows = sql("FROM events ORDER BY ALL")
    content = session.path.read_bytes()
    archived = session.root / "archived_sessions" / session.path.name
    path = session.path
    for name, data in ((archived, content), (f"{archived}.zst", zstandard.compress(content))):
        path.unlink()
        path = home.write(name, data)
        assert sync().reports[0].sessions_changed == 1
        assert sql("FROM events ORDER BY ALL") == rows
    path.unlink()
    session.path.write_bytes(content)
    session.prompt("Two").save()
    sync()
    assert sql("SELECT prompts, input_tokens, source_present FROM sessions") == [(2, 100, True)]


def test_the_newest_name_in_the_index_is_the_title_though_the_rollout_is_unchanged(home):
    session = CodexSession(home).prompt("Go").title("First").save()
    sync()
    session.title("Second")
    sync()
    assert sql("SELECT title FROM sessions") == [("Second",)]


def test_a_late_item_goes_at_the_end_of_its_own_turn(home):
    session = CodexSession(home).prompt("One")
    first_turn = session.turn_id
    session.prompt("Two").item("CommandExecution", turn_id=first_turn, command="sleep 9")
    session.reply().save()
    assert read().of("", "action", "turn_id")[1:5] == [
        ("prompt.submitted", first_turn),
        ("command.executed", first_turn),
        ("prompt.submitted", session.turn_id),
        ("agent.message", session.turn_id),
    ]


def test_items_without_ids_are_all_kept(home):
    session = CodexSession(home).prompt("Go")
    for command in ("one", "two"):
        session.item("CommandExecution", id=None, command=command)
    session.save()
    assert read().of("command", "command") == ["one", "two"]


def test_reasoning_in_several_parts_is_not_doubled_by_its_item(home):
    legacy(home).prompt("Go").think("First", "Second").save()
    assert read().of("agent.reasoning", "message_text") == ["First", "Second"]


def test_a_command_that_outlives_its_call_gets_its_code_and_all_its_output(home):
    header = "Wall time: 1.0 seconds\nProcess {}\nOutput:\n{}"
    session = legacy(home).prompt("Go")
    session.tool("exec_command", {"cmd": "make"}, header.format("running with session ID 7", "a"))
    session.save()
    got = read()
    session.tool("write_stdin", {"session_id": 7}, header.format("exited with code 4", "b")).save()
    assert got.again().of("command", "command", "exit_code", "output") == [("make", 4, "ab")]


def test_an_exit_code_in_a_commands_own_output_is_only_text(home):
    legacy(home).prompt("Go").command("cat log", "Process exited with code 9\n").save()
    assert read().of("command", "exit_code", "output") == [(0, "Process exited with code 9\n")]


def test_json_that_a_tool_returned_is_kept_whole(home):
    output = json.dumps({"metadata": {"page": 1}, "rows": []})
    legacy(home).prompt("Go").mcp("shop", "find", {}, output).save()
    assert read().of("mcp", "output") == [output]


def test_a_patch_names_each_file_and_one_that_failed_names_none(home):
    patch = "*** Begin Patch\n*** Delete File: a\n*** Update File: b\n*** Move to: c\n*** End Patch"
    session = legacy(home).prompt("Go").tool("apply_patch", patch, "Success. Updated")
    session.tool("apply_patch", patch, "apply_patch verification failed: no such file").save()
    got = read()
    assert got.of("file.modified", "file_path", "file_operation") == [
        ("/home/dev/shop/a", "delete"),
        ("/home/dev/shop/b", "delete"),
        ("/home/dev/shop/c", "create"),
    ]
    assert got.of("tool.failed", "tool_name") == ["apply_patch"]


@pytest.mark.parametrize("name", ["codex-plan-direct", "codex-plan-code-mode"])
def test_a_real_plan_gives_its_list(home, name):
    lay_live(home, name)
    assert read().of("todo.updated", "message_text") == [PLAN]


@pytest.mark.parametrize(
    ("script", "lists"),
    [
        ('tools.update_plan({"plan":[{"step":"A [1]","status":"done"}]})', ["- [done] A [1]"]),
        (r"""tools.update_plan({plan: [{status: `done`, step: 'It\'s "B"'},]})""",
         ['- [done] It\'s "B"']),
        ("const plan = [{step: 'C'}]; await tools.update_plan({plan})", ["- [pending] C"]),
        ("""tools.exec_command({cmd: "grep tools.update_plan({step: 'D'})"})""", []),
    ],
)  # fmt: skip
def test_a_plan_is_found_in_javascript(home, script, lists):
    CodexSession(home).prompt("Go").tool("exec", script).save()
    assert read().of("todo.updated", "message_text") == lists
