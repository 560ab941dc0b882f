"""What only Claude Code's transcripts do."""

import json

from tests.runtimes.reading import lay_live, read, sql, sync
from tests.support.claude import ClaudeSession


def test_a_reply_spread_over_lines_and_syncs_has_one_usage_row_with_the_final_figures(home):
    session = ClaudeSession(home).prompt("Go")
    for text, output in (("One", 1), ("Two", 50)):
        session.reply(text, output=output, message_id="msg_1", requestId=None).save()
        sync()
    for text in ("Three", "Four"):
        session.reply(text, output=90, message_id="msg_1").save()
    sync()
    usage = "SELECT input_tokens, output_tokens FROM facts WHERE action = 'token.usage'"
    assert sql(usage) == [(100, 90)]
    assert sql("SELECT count(*) FROM facts WHERE action = 'agent.message'") == [(4,)]


def test_a_prompt_typed_while_claude_was_busy_is_taken_once(home):
    for name in ("claude-queued-prompt", "claude-queued-after-turn"):
        lay_live(home, name)
    assert read().prompts() == ["Fix the rounding in the cart.", "Keep two decimals."] * 2


def test_a_queued_prompt_may_be_text_blocks(home):
    ClaudeSession(home).queued([{"type": "text", "text": "Also this"}]).save()
    assert read().prompts() == ["Also this"]


def test_todo_write_gives_each_list(home):
    lay_live(home, "claude-todo-write")
    assert read().of("todo.updated", "message_text") == [
        "- [in_progress] Fix rounding\n- [pending] Add a test",
        "- [completed] Fix rounding\n- [in_progress] Add a test",
    ]


def test_task_tools_give_each_change_that_succeeded(home):
    lay_live(home, "claude-task-tools")
    got = read()
    assert got.of("todo.item_updated", "message_text") == [
        "- [pending] #1 Fix rounding",
        "- [pending] #2 Add a test",
        "- [pending] #3 Write the changelog",
        "- [in_progress] #1",
        "- [completed] #1",
        "- [] #2 Add two tests",
        "- [deleted] #3",
    ]
    assert got.of("tool.failed", "output") == ["Task not found"]


def test_a_real_rewind_supersedes_the_discarded_turn_alone(home):
    lay_live(home, "claude-rewind")
    sync()
    assert sql(
        """SELECT coalesce(prompt_text, message_text, command) FROM facts
        WHERE superseded AND category IN ('prompt', 'agent', 'command') ORDER BY position"""
    ) == [("Now use floats.",), ("echo floats",), ("Floats are in.",)]


def test_a_command_that_the_user_ran_is_a_command_with_no_known_code(home):
    lay_live(home, "claude-shell-command")
    got = read()
    assert got.of("command", "output", "exit_code") == [
        ("checking\nbroken\n", None),
        ("fine", None),
        ("", None),
    ]
    assert len(got.prompts()) == 1


def test_a_call_that_failed_or_was_refused_ran_and_changed_nothing(home):
    session = ClaudeSession(home).prompt("Go")
    session.tool("Bash", {"command": "rm x"}, "No", failed=True, toolDenialKind="user")
    session.tool("Edit", {"file_path": "/a"}, "No match", failed=True)
    session.tool("Read", {"file_path": "/b"}, "No file", failed=True).save()
    got = read()
    assert got.of("tool.failed", "tool_name") == ["Bash", "Edit", "Read"]
    assert got.of("command", "command") == got.of("file", "file_path") == []


def test_a_success_that_may_not_have_been_zero_has_no_code(home):
    session = ClaudeSession(home)
    for detail in ({"exitMeaning": "no_match"}, {"backgroundTaskId": "b1"}):
        session.tool("Bash", {"command": "x"}, "", toolUseResult=detail)
    session.command("echo", "Exit code 9").save()
    assert read().of("command", "exit_code", "failed") == [(None, False), (None, False), (0, False)]


def test_writing_over_a_file_modifies_it(home):
    arguments = {"file_path": "/a", "content": "x"}
    ClaudeSession(home).tool("Write", arguments, toolUseResult={"type": "update"}).save()
    assert read().of("file.modified", "file_operation") == ["modify"]


def test_the_directory_is_the_first_and_the_branch_the_latest(home):
    session = ClaudeSession(home).prompt("Go")
    session.cwd, session.branch = "/home/dev/shop/docs", "fix"
    session.reply().save()
    about = read().sessions[session.id]
    assert (about.directory, about.branch) == ("/home/dev/shop", "fix")


def test_a_subagent_in_a_nested_folder_is_found_and_named(home):
    agent = ClaudeSession(home, "parent").subagent("a1", "Count").reply()
    agent.path = agent.path.parent / "workflows/run-1" / agent.path.name
    agent.save()
    home.write(agent.path.with_suffix(".meta.json"), json.dumps({"description": "Counter"}))
    home.write(agent.path.with_name("journal.jsonl"), '{"type":"started"}\n')
    got = read()
    (about,) = got.sessions.values()
    assert (about.session_id, about.parent_session_id, about.title) == ("a1", "parent", "Counter")
    assert got.drift == set()


def test_an_api_error_is_an_error_and_not_a_message(home):
    session = ClaudeSession(home, model="<synthetic>").prompt("Go")
    session.reply("API Error: 529", isApiErrorMessage=True).reply("No response requested.").save()
    got = read()
    assert got.of("session.error", "message_text") == ["API Error: 529"]
    assert got.of("agent", "message_text") == got.tokens() == []


def test_records_without_a_uuid_are_told_apart_by_time_and_content(home):
    session = ClaudeSession(home).user("Go", uuid=None).user("Go", uuid=None)
    session.reply("A", uuid=None, timestamp=None).reply("B", uuid=None, timestamp=None).save()
    got = read()
    assert (got.prompts(), got.of("agent", "message_text")) == (["Go", "Go"], ["A", "B"])
