"""A runtime's own pointer to an earlier session is a link, whatever is synced first."""

import json

import pytest

from tests.runtimes.logs import append
from tests.runtimes.reading import read, sql, sync
from tests.runtimes.test_cline import message, write_session
from tests.runtimes.test_cline_input import NOON, wrapped
from tests.runtimes.test_pi import begin, entry, turn
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession

IMPORTS = ".codex/external_agent_session_imports.json"


@pytest.fixture(autouse=True)
def no_text_is_stored(home):
    home.configure('[capture]\nretention = "metadata"')


def links():
    sync()
    found = sql(
        "SELECT source_harness, source_session_id, target_session_id, evidence, kind"
        " FROM handoffs ORDER BY ALL"
    )
    assert all(row[3:] == ("runtime", "continuation") for row in found)
    return [row[:3] for row in found]


def sent_to_background(home):
    old = ClaudeSession(home, "old").prompt("Fix it").reply()
    new = old.fork("new").prompt("Go on").reply()
    pointer = {"type": "continued-in", "timestamp": "2026-12-01T09:00:02Z", "sessionId": "old"}
    return old.raw(pointer | {"continuedInSessionId": "new"}), new


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0,)])
def test_claude_code_links_the_session_that_it_continued_in(home, order):
    sessions = sent_to_background(home)
    for index in order:
        sessions[index].save()
        found = links()
    assert found == [("claude_code", "old", "new")]
    assert sql("SELECT count(*) FROM facts WHERE action = 'token.usage'") == [(len(order),)]


def test_a_session_that_was_continued_is_listed_and_briefed_as_itself(home):
    for session in sent_to_background(home):
        session.save()
    listed = home.run("handoff", "list").stdout
    assert "old" in listed
    assert "new" in listed
    assert "- Session: `old`" in home.run("handoff", "export", "old", "--print").stdout


@pytest.mark.parametrize(
    "fields",
    [
        {"sessionId": "other", "continuedInSessionId": "new"},
        {"continuedInSessionId": "old"},
        {"continuedInSessionId": "../new"},
        {"continuedInSessionId": ["new"]},
    ],
)
def test_a_pointer_that_is_copied_circular_or_damaged_does_not_link(home, fields):
    ClaudeSession(home, "old").prompt("Go").reply().raw({"type": "continued-in"} | fields).save()
    assert links() == []


def test_the_plan_that_opens_a_cleared_context_is_a_prompt(home):
    origin = {"kind": "auto-continuation"}
    plan = "Implement the following plan:\n\n# Round"
    session = ClaudeSession(home).user(plan, origin=origin, planContent="# Round").reply()
    session.user("Continue.", origin=origin).save()
    assert read().prompts() == [plan]


def imported(home, layout="legacy"):
    session = CodexSession(home, "new", layout=layout)
    session.event("task_started", turn_id="external-import-turn-1")
    return session.queued("Fix it").reply().event("task_complete").save()


def list_import(home, path):
    record = {"source_path": str(path), "imported_thread_id": "new"}
    home.write(IMPORTS, json.dumps({"records": [record]}))


@pytest.mark.parametrize("layout", ["legacy", "paginated"])
@pytest.mark.parametrize("is_listed_first", [True, False])
def test_a_codex_import_links_once_it_is_listed_and_worked_in(home, layout, is_listed_first):
    session = imported(home, layout)
    steps = [
        lambda: list_import(home, "/gone/.claude/projects/-shop/old.jsonl"),
        lambda: session.prompt("Go on").reply().prompt("And on").save(),
    ]
    for step in steps if is_listed_first else reversed(steps):
        assert links() == []
        step()
    assert links() == [("claude_code", "old", "new")]
    assert sql("SELECT action FROM facts WHERE action <> 'session.started' ORDER BY position")[
        :2
    ] == [("prompt.submitted",), ("session.handoff",)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/h/.cursor/projects/shop/agent-transcripts/old/old.jsonl", [("cursor", "old", "new")]),
        (r"\\?\C:\Users\dev\.claude\projects\C--shop\old.jsonl", [("claude_code", "old", "new")]),
        ("/h/.another/sessions/old.jsonl", []),
        ("", []),
    ],
)
def test_the_path_of_a_codex_import_names_its_runtime(home, path, expected):
    imported(home).prompt("Go on").save()
    list_import(home, path)
    assert links() == expected


@pytest.mark.parametrize("content", ['{"records": [', "[]", '{"records": [7, {}]}'])
def test_a_damaged_list_of_imports_loses_only_the_link(home, content):
    imported(home).prompt("Go on").save()
    home.write(IMPORTS, content)
    assert links() == []
    assert sql("SELECT count(*) FROM facts WHERE action = 'prompt.submitted'") == [(1,)]


def test_syncing_only_codex_fetches_the_session_that_it_imported(home):
    list_import(home, ClaudeSession(home, "old").prompt("Fix it").reply().save().path)
    ClaudeSession(home, "unrelated").prompt("Hello").reply().save()
    imported(home).prompt("Go on").save()
    home.run("endpoint", "codex", "sync")
    assert sql("SELECT session_id FROM sessions ORDER BY 1") == [("new",), ("old",)]


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_cline_import_links_once_it_is_worked_in_but_its_fork_does_not(home, is_fork):
    mark = {"tool": "claude-code", "sourceSessionId": "old", "importedAt": NOON}
    fork = {"fork": {"forkedFromSessionId": "s0", "forkedAt": NOON}} if is_fork else {}
    copies = message("user", wrapped("Fix it"), ts=NOON - 9), message("assistant", "Done")
    for own in ([], [message("user", wrapped("Go on"), ts=NOON + 9)]):
        write_session(home, *copies, *own, name="new")
        manifest = {"metadata": {"importedFrom": mark} | fork}
        home.write(".cline/data/sessions/new/new.json", json.dumps(manifest))
        assert links() == ([("claude_code", "old", "new")] if own and not is_fork else [])


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_pi_session_that_copies_nothing_of_its_parent_continues_it(home, is_fork):
    path = begin(home, "new", at="10:00", parentSession="/gone/2026-12-25T09_old.jsonl")
    first = entry("m", None, "model_change", at="09:00" if is_fork else "10:00", modelId="m")
    for record in (first, *turn("a", "m", at="10:01"), *turn("b", "m", at="10:02")):
        sync()
        append(path, record)
    assert links() == ([] if is_fork else [("pi_cli", "old", "new")])
    relation = sql("SELECT relation FROM sessions WHERE session_id = 'new'")
    assert relation == [("fork" if is_fork else None,)]
