"""What agents write, past each limit, under the memory cap. The rest of the history is kept."""

import json

import pytest
import zstandard

from tests.limits.oversized import DEEP_JSON, MIB, huge
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import lay_recordings

pytestmark = pytest.mark.faults


def prompts(home):
    rows = home.query("SELECT prompt_text FROM events WHERE action = 'prompt.submitted' ORDER BY 1")
    return [row["prompt_text"] for row in rows]


def test_ordinary_commands_work_under_the_cap(capped):
    lay_recordings(capped)
    stored = capped.json("sync")["events_emitted"]
    assert capped.query("SELECT count(*) AS n FROM events") == [{"n": stored}]
    assert "beacon-handoff-unverified" in capped.run("scan").stdout
    assert "cart" in capped.run("search", "cart").stdout
    assert "tokens" in capped.run("usage").stdout
    assert "## Requests" in capped.run("handoff", "export", "8daed649", "--print").stdout


@pytest.mark.parametrize(
    ("start", "piece", "count"),
    [
        ('{"a": "', "x" * MIB, 1100),
        ("x", "\0" * MIB, 127),
        ("", "{}" * MIB, 60),
        ("", DEEP_JSON, 1),
    ],
    ids=["long", "zeros", "many records", "deep"],
)
def test_a_line_past_a_limit_costs_only_itself(capped, start, piece, count):
    session = ClaudeSession(capped).prompt("after").prompt("before")
    session.save()
    *earlier, last = session.path.read_text().splitlines(keepends=True)
    with session.path.open("w", encoding="utf-8") as file:
        file.writelines([*earlier, start, *[piece] * count, "\n", last])
    try:
        assert capped.json("sync")["malformed_lines"] >= 1
        assert session.id in capped.run("handoff", "list", "--json").stdout
    finally:
        session.path.unlink()
    assert prompts(capped) == ["after", "before"]


@pytest.mark.parametrize("byte", [b"x", b"\n"])
def test_a_zstd_bomb_is_named(capped, byte):
    ClaudeSession(capped).prompt("kept").save()
    path = CodexSession(capped).path
    bomb = capped.write(f"{path}.zst", zstandard.compress(byte * 64 * MIB) * 200)
    said = capped.run("sync", code=1).stderr
    assert str(bomb) in said
    assert "1,000 times its size" in said
    capped.run("handoff", "list")
    assert prompts(capped) == ["kept"]


DOCUMENTS = [
    ".cline/data/sessions/1_a/1_a.messages.json",
    ".gemini/tmp/shop/chats/session-a.json",
    ".local/share/opencode/storage/session/p/ses_a.json",
]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_huge_document_is_named(capped, name):
    ClaudeSession(capped).prompt("kept").save()
    huge(capped, name, '{"messages": [')
    said = capped.run("sync", code=1).stderr
    assert name in said
    assert "256 MiB" in said
    capped.run("handoff", "list")
    assert prompts(capped) == ["kept"]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_deep_document_is_counted_as_damaged(capped, name):
    capped.write(name, f'{{"messages": {DEEP_JSON}}}')
    counts = capped.json("sync")
    assert counts["malformed_lines"] + counts["partial_sessions"] >= 1


@pytest.mark.parametrize(
    "spoil", [huge, lambda home, name: home.write(name, DEEP_JSON)], ids=["huge", "deep"]
)
def test_a_companion_file_past_a_limit_costs_no_prompt(capped, spoil):
    lay_recordings(capped)

    def printed_prompts():
        events = map(json.loads, capped.run("sync", "--print").stdout.splitlines())
        return [event["prompt"] for event in events if "prompt" in event]

    before = printed_prompts()
    assert before
    companions = "session_index.jsonl *.meta.json workspace.yaml projects.json .project_root"
    for pattern in (*companions.split(), ".workspace-trusted", "taskHistory.json"):
        paths = list(capped.path.rglob(pattern))
        assert paths
        for path in paths:
            spoil(capped, path)
    assert printed_prompts() == before
