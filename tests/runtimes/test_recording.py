"""What the real programs wrote, against what their script did."""

import hashlib
import json
import re
import shutil

import pytest

from beacon.store import reading
from tests.runtimes.reading import FIXTURES, TOKENS, lay_recording, read, sql, sync

EXPECTED = json.loads((FIXTURES / "recorded/expected.json").read_text())
EVERY_ROW = "SELECT * EXCLUDE (revision) FROM events ORDER BY event_id"
CLAUDE = "11b4dbff-4cb9-434f-983c-76825b2b6414"
INTERACTIVE = "8daed649-6c70-484c-a21a-ba1bfb5171c4"
CODEX = "01a2abd9-2db0-7342-8617-b4be23cf7d5e"
LEGACY = "01a2abd8-f7c1-7a21-a7f1-9f87b0ec9b28"
REWOUND = "01a2abda-6721-7280-86b3-b65430229581"


@pytest.fixture(autouse=True)
def _recording(home):
    lay_recording(home)


def test_each_session_has_its_parent_totals_and_link():
    assert sync().warnings == []
    with reading() as database:
        stored = {row["session_id"]: row for row in database.rows("FROM sessions")}
    assert stored.keys() == {want["session_id"] for want in EXPECTED["sessions"]}
    for want in EXPECTED["sessions"]:
        got, most = stored[want["session_id"]], want.get("tokens_with_side_requests")
        for column in ("directory", "parent_session_id", "relation"):
            assert got[column] == want[column]
        for column in TOKENS:
            if want["session_id"] == INTERACTIVE:
                # Of its side requests, only the compaction is on disk.
                assert want["tokens"][column] < got[column] < most[column]
            else:
                assert got[column] == (most or want["tokens"])[column]
    assert set(sql("SELECT target_session_id, source_session_id FROM handoffs")) == {
        (want["session_id"], want["handoff_source"]["id"])
        for want in EXPECTED["sessions"]
        if want["handoff_source"]
    }


def test_each_session_has_its_prompts_commands_and_changes():
    got = read()
    for want in EXPECTED["sessions"]:
        session = want["session_id"]
        prompts = [p for p in got.prompts(session) if p not in want.get("reverted_prompts", [])]
        assert prompts == [re.sub(r"ghp_\w+", "ghp_[REDACTED]", text) for text in want["prompts"]]
        codes = dict(got.of("command.executed", "command", "exit_code", session=session))
        ran = [command for command in want["commands"] if not command.get("rejected_by_user")]
        assert codes.keys() == {*(c["command"] for c in ran), *want.get("user_shell_commands", [])}
        for command in ran:
            # Claude Code takes grep's 1 for a success, and does not store it.
            if command["exit_code"] is not None and not command["command"].startswith("grep"):
                assert codes[command["command"]] == command["exit_code"]
        changed = got.of("file.modified", "file_path", session=session)
        assert set(changed) == set(want["files_changed"])


@pytest.mark.parametrize("session", [CLAUDE, CODEX])
def test_reasoning_reads_mcp_calls_and_failures_are_yielded(session):
    got = read()
    assert len(got.of("agent.reasoning", "message_text", session=session)) == 2
    assert got.of("file.read", "file_path", session=session)[0] == "/home/dev/shop/cart.py"
    assert got.of("mcp", "mcp_server", "mcp_tool", "output", "failed", session=session) == [
        ("inventory", "lookup_sku", "TEA-1: 7 in stock", False),
        ("inventory", "lookup_sku", "unknown sku", True),
    ]
    failed_edit, failed_lookup = got.of("tool.failed", "output", session=session)
    assert re.search("not found in file|Failed to find", failed_edit)
    assert failed_lookup == "unknown sku"


def test_a_rewind_takes_back_its_turn_but_not_a_late_command_of_the_one_before():
    sync()
    assert sql("SELECT session_id, action FROM events WHERE superseded ORDER BY position") == [
        (REWOUND, action) for action in ("prompt.submitted", "agent.message", "token.usage")
    ]
    late = f"""SELECT count(DISTINCT turn_id), count(*) FROM events WHERE session_id = '{REWOUND}'
        AND (prompt_text = 'Wait a long while.' OR command = 'sleep 20')"""
    assert sql(late) == [(1, 2)]


def test_rows_are_the_same_after_the_cursors_are_lost_and_in_another_home(home, monkeypatch):
    sync()
    rows = sql(EVERY_ROW)
    shutil.rmtree(home.beacon_folder / "state")
    again = sync().reports
    assert all(report.sessions_changed and not report.events_emitted for report in again)
    assert sql(EVERY_ROW) == rows

    moved = home.path.with_name("else where")
    shutil.copytree(home.path, moved, copy_function=shutil.copyfile)
    shutil.rmtree(moved / ".beacon")
    monkeypatch.setenv("HOME", str(moved))
    sync()
    assert sql(EVERY_ROW) == rows


def test_event_ids_never_change():
    got = read()
    firsts = {
        (session, action): got.of(action, "event_id", session=session)[0]
        for session in (CLAUDE, CODEX, LEGACY)
        for action in ("prompt.submitted", "command.executed", "file.modified", "token.usage")
    }
    assert firsts == {
        (CLAUDE, "prompt.submitted"): "90d82e57-d402-8295-aace-7f8919b32bb0",
        (CLAUDE, "command.executed"): "2718e2c4-cf8b-8225-aed5-074916e14e7f",
        (CLAUDE, "file.modified"): "71ddc433-c0f2-8506-a198-5fcf0255c0fe",
        (CLAUDE, "token.usage"): "4538eff4-719e-8b76-a006-f64f9c86f31b",
        (CODEX, "prompt.submitted"): "5d8bf944-ab61-814a-ab38-712862c7a370",
        (CODEX, "command.executed"): "c41d239a-a764-8577-a116-adb67cf8d5b7",
        (CODEX, "file.modified"): "e52a533f-ac2c-81e3-ac4f-da23ae122219",
        (CODEX, "token.usage"): "926f3c34-bdf7-8c87-a0c1-bdb19333755f",
        (LEGACY, "prompt.submitted"): "4408732f-ca71-8292-a633-83ffa3f1e361",
        (LEGACY, "command.executed"): "badde344-9363-85bf-a79a-151185d35da9",
        (LEGACY, "file.modified"): "b93c248a-dc47-857c-aafa-ef25b3701660",
        (LEGACY, "token.usage"): "c6d21575-5306-8ccf-a46e-a40b3c483553",
    }
    newer = ("cost.running_total", "session.interrupted")
    released = (event for event in got.events.values() if event.action not in newer)
    every_id = " ".join(sorted(f"{event.event_id} {event.fact_id}" for event in released))
    assert hashlib.sha256(every_id.encode()).hexdigest()[:16] == "e37d4738d94989b5"
