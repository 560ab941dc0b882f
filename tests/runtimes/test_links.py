"""Only a person's own prompt gives a link."""

import pytest

from tests.runtimes.reading import FORMATS, new_session, read
from tests.support.transcript import marker

MARK = marker("claude", "source")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "text",
    [MARK, f"{'word ' * 40_000}{MARK}", f"<task>Go on. {MARK}</task>"],
    ids=["alone", "long", "in tags"],
)
def test_a_prompt_links(home, kind, text):
    new_session(home, kind).prompt(text).reply().save()
    got = read()
    assert got.of("session.handoff", "source_harness", "directory", "prompt_text") == [
        ("claude_code", "/home/dev/shop", None)
    ]
    assert len(got.prompts()) == 1


@pytest.mark.parametrize("kind", FORMATS)
def test_each_distinct_source_but_the_session_itself_gives_one_link(home, kind):
    session = new_session(home, kind)
    session.prompt(f"{MARK} {marker('claude_code', 'source')} {marker(session.harness, 's1')}")
    session.reply().prompt(MARK).command("ls").queued(marker("codex", "typed-meanwhile")).save()
    assert read().links() == [("s1", "source"), ("s1", "typed-meanwhile")]


@pytest.mark.parametrize("kind", FORMATS)
def test_what_the_agent_says_or_sees_does_not_link(home, kind):
    session = new_session(home, kind).prompt("Go").think(MARK).reply(MARK).command(MARK, MARK)
    session.read("a", MARK).write("b", MARK).mcp("s", "t", {"q": MARK}, MARK)
    session.todos((MARK, "pending")).compact(MARK).title(MARK).save()
    got = read()
    assert (got.prompts(), got.links()) == (["Go"], [])


@pytest.mark.parametrize("kind", ["claude", "paginated", "legacy"])
def test_a_copied_history_and_a_subagents_task_do_not_link(home, kind):
    parent = new_session(home, kind).prompt(MARK).reply().save()
    parent.subagent("s2", marker("codex", "task")).reply().save()
    parent.fork("s3").prompt(marker("codex", "own")).reply().save()
    assert read().links() == [("s1", "source"), ("s3", "own")]


def test_what_claude_code_files_as_the_users_does_not_link(home):
    session = new_session(home, "claude").user(MARK, isMeta=True).user(MARK, promptSource="system")
    session.user(MARK, origin={"kind": "task-notification"})
    for tag in ("command-name", "local-command-stdout", "bash-input", "bash-stdout"):
        session.user(f"<{tag}>{MARK}</{tag}>")
    for tag in ("task-notification", "system-reminder", "ide_selection"):
        session.user([{"type": "text", "text": f"<{tag}>{MARK}</{tag}>"}])
    session.queued(MARK, isMeta=True).queued(MARK, origin={"kind": "peer"})
    session.queued(MARK, commandMode="task-notification")
    session.raw({"type": "queue-operation", "operation": "enqueue", "content": MARK})
    session.raw({"type": "last-prompt", "lastPrompt": MARK}).user("No source is given").save()
    got = read()
    assert (got.prompts(), got.links()) == (["No source is given"], [])


@pytest.mark.parametrize("kind", ["paginated", "legacy", "bare"])
def test_what_codex_puts_in_the_users_role_does_not_link(home, kind):
    session = new_session(home, kind)
    tags = ("environment_context", "user_instructions", "user_shell_command", "skill")
    for text in (f"# AGENTS.md instructions for /\n{MARK}", *(f"<{t}>{MARK}</{t}>" for t in tags)):
        session.response("message", role="user", content=[{"type": "input_text", "text": text}])
    session.reply().prompt("Go").save()
    got = read()
    assert (got.prompts(), got.links(), got.sessions["s1"].title) == (["Go"], [], "Go")


def test_a_project_that_is_named_subagents_has_ordinary_sessions(home):
    new_session(home, "claude", cwd="/home/dev/subagents").prompt(MARK).save()
    got = read()
    assert (got.links(), got.sessions["s1"].relation) == ([("s1", "source")], None)
