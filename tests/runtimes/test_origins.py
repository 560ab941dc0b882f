"""The readers say whether a program ran a session, and which git remote it had."""

import json

import pytest

from beacon.core.model.event import HEADLESS, STARTED
from beacon.runtimes.base.reader import Progress
from beacon.runtimes.registry import BY_HARNESS, reader_of
from tests.runtimes import test_cline as cline
from tests.runtimes.logs import append
from tests.runtimes.reading import read, sync
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession

REMOTE = "https://dev:wombat@example.com/acme/shop.git"


def headless(reading):
    [attributes] = reading.of(STARTED, "attributes")
    return (attributes or {}).get(HEADLESS)


@pytest.mark.parametrize(
    ("entrypoint", "expected"),
    [("sdk-cli", True), ("sdk-py", True), ("cli", False), ("new", None), (None, None), ([], None)],
)
def test_claude_code_names_its_entry_point(home, entrypoint, expected):
    ClaudeSession(home).user("Go", entrypoint=entrypoint).reply().save()
    assert headless(read()) is expected


@pytest.mark.parametrize(
    ("source", "originator", "expected"),
    [
        ("exec", "Codex Desktop", True),
        ({"subagent": "review"}, "codex_exec", True),
        ("vscode", "codex_python_sdk", True),
        ("cli", "codex-tui", False),
        ("vscode", "Codex Desktop", False),
        ("vscode", "some client", None),
        (None, None, None),
    ],
)
def test_codex_names_its_client(home, source, originator, expected):
    CodexSession(home, source=source, originator=originator).prompt("Go").save()
    assert headless(read()) is expected


@pytest.mark.parametrize("interactive", [True, False])
def test_cline_says_whether_it_was_interactive(home, interactive):
    cline.write_session(home, cline.message("user", "Go"), name="s1")
    home.write(".cline/data/sessions/s1/s1.json", json.dumps({"interactive": interactive}))
    assert headless(cline.read()) is not interactive


def test_the_remote_is_read_and_its_password_reaches_no_cursor(home):
    CodexSession(home, git={"repository_url": REMOTE}).prompt("Go").save()
    cline.write_session(home, cline.message("user", "Go"), name="s1")
    home.write(
        ".cline/data/sessions/s1/s1.json", json.dumps({"metadata": {"git": {"url": REMOTE}}})
    )
    place = {"repository": "acme/shop", "hostType": "github", "repositoryHost": "example.com"}
    start = {"type": "session.start", "data": {"sessionId": "s2", "context": place}}
    append(home.path / ".copilot/session-state/s2/events.jsonl", start)
    remotes = [
        remote
        for runtime in map(BY_HARNESS.get, ("codex_cli", "cline", "copilot_cli"))
        for source in reader_of(runtime).discover(runtime.harness, runtime.root(), [])
        for item in reader_of(runtime).read(source, Progress())
        if (remote := item.repository)
    ]
    assert remotes == [REMOTE, REMOTE, "https://example.com/acme/shop"]
    sync()
    kept = b"".join(path.read_bytes() for path in home.beacon_folder.rglob("*.json"))
    assert b"codex-1" in kept
    assert b"wombat" not in kept
