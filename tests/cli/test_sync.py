"""`beacon sync` and `beacon endpoint RUNTIME sync|status`, as cron and people see them."""

import json
import re

import pexpect
import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import column, prompts, sync
from tests.support.transcript import marker


@pytest.fixture
def sessions(home):
    claude = ClaudeSession(home, "c").prompt("Begin").command("make", "ok").reply().save()
    return claude, CodexSession(home, "x").prompt(f"Go {marker('claude', 'c')}").reply().save()


def on_a_terminal(*args):
    output, code = pexpect.run(f"beacon {' '.join(args)}", withexitstatus=True, timeout=60)
    assert code == 0, output
    return output.decode()


@pytest.mark.usefixtures("sessions")
@pytest.mark.parametrize("command", [["sync"], ["endpoint", "codex", "sync"]])
def test_a_good_sync_is_silent_and_an_idle_one_loads_nothing_heavy(home, command):
    first = home.run(*command, fork=False)
    assert first.stdout + first.stderr == ""
    before = home.store.stat().st_mtime_ns
    idle = home.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(line.startswith("import time:") for line in (idle.stdout + idle.stderr).splitlines())
    loaded = set(re.findall(r"\| +(\w+)", idle.stderr))
    assert "msgspec" in loaded
    assert not loaded & {"duckdb", "_duckdb", "genai_prices", "rich", "re2", "watchfiles"}
    assert not loaded & {"click", "hashlib", "inspect"}
    assert home.store.stat().st_mtime_ns == before


def test_a_sync_of_one_line_loads_only_the_engine_of_duckdb(home, sessions):
    home.run("sync")
    sessions[0].prompt("And now the tests").save()
    log = home.run("sync", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "_duckdb" in loaded
    assert not loaded & {"duckdb", "click", "inspect", "subprocess"}


def test_a_sync_of_no_runtime_gets_the_parsers_error(home):
    assert "No such command" in home.run("endpoint", "nothing", "sync", code=1).stderr


@pytest.mark.usefixtures("sessions")
def test_a_terminal_gets_a_progress_bar_and_a_summary(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    shown = on_a_terminal("endpoint codex sync")
    claude, codex = column("select count(*) from events group by harness order by harness")
    assert "Syncing" in shown
    assert f"Codex: {codex} new events from 1 of 1 sessions" in shown
    assert f"Claude Code: {claude} new events from 1 of 1 sessions that links lead to" in shown


def test_a_terminal_is_told_when_there_is_no_agent():
    assert "No agent's sessions were found" in on_a_terminal("sync")


def test_the_summary_has_the_keys_of_agent_beacon(home, sessions):
    sessions[0].raw(b"oops\n").raw(b'{"type":"us').save()
    summary = home.json("endpoint", "claude", "sync")
    assert summary == {
        "sessions": 1,
        "sessions_changed": 1,
        "events_emitted": column("select count(*) from events")[0],
        "errors": 0,
        "malformed_lines": 1,
        "partial_sessions": 1,
    }
    assert home.json("sync")["runtimes"]["codex_cli"].keys() == summary.keys()


@pytest.mark.parametrize(
    ("runtime", "folders", "own"),
    [
        ("claude", {"projects_dir"}, {"is_sidechain", "parent_session_id"}),
        ("codex", {"codex_dir", "sessions_dir"}, {"title"}),
    ],
)
def test_a_runtimes_status_has_the_keys_of_agent_beacon(home, sessions, runtime, folders, own):
    written = sessions[runtime == "codex"]
    assert home.json("endpoint", runtime, "status")["sessions"][0]["collected"] is False
    sync()
    status = home.json("endpoint", runtime, "status")
    assert status.keys() >= {"present", "state_path", *folders}
    (session,) = status["sessions"]
    assert session.keys() >= {"updated_at", *own}
    assert session.items() >= {
        ("session_id", written.id),
        ("path", str(written.path)),
        ("workspace", written.cwd),
        ("collected", True),
        ("collected_line", len(written.records)),
        ("size_bytes", written.path.stat().st_size),
    }


def test_flags_and_variables_move_the_folders_and_the_cursors(home):
    for name in ("flag", "variable", ".claude"):
        ClaudeSession(home, name, root=home.path / name).prompt(name).save()
    home.run("endpoint", "claude", "sync", "--projects-dir", "flag/projects", "--state", "s.json")
    home.run("sync", env={"CLAUDE_CONFIG_DIR": str(home.path / "variable")})
    assert prompts() == ["flag", "variable"]
    assert "flag.jsonl" in (home.path / "s.json").read_text()


def test_print_writes_every_event_redacted_and_stores_nothing(home, sessions):
    secret = "ghp_" + "a1B2" * 9
    sessions[0].prompt(f"Use {secret} \x1b[2J\x9b").raw(b"oops\n").save()
    done = home.run("sync", "--print")
    assert not re.search(f"{secret}|\x1b|\x9b", done.stdout)
    assert "skipped 1 malformed" in done.stderr
    assert not home.beacon_folder.exists()
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    for event in events:
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z", event["timestamp"])
        assert (event["vendor"], event["schema_version"]) == ("beacon", "1.0")
        assert (event["product"], event["event"]["kind"]) == ("endpoint-agent", "agent_runtime")
    (link,) = (event for event in events if "handoff" in event)
    assert link["handoff"] == {
        "source_harness": "claude_code",
        "source_session_id": "c",
        "evidence": "marker",
        "kind": "continuation",
    }
    assert link["session"] == {"id": "x", "working_directory": "/home/dev/shop"}
    assert "prompt" not in link
    sync()
    assert sorted(e["event"]["id"] for e in events) == column(
        "select event_id::varchar from events order by 1"
    )
    assert home.run("sync", "--print").stdout == done.stdout


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("sync --interval 1s", "shortest is 5s"),
        ("sync --interval soon", "not a duration"),
        ("sync --print --watch", "Drop one"),
        ("endpoint codex sync --codex-dir nowhere", "does not exist"),
        ("endpoint nonesuch sync", "No such command"),
    ],
)
def test_a_mistaken_command_exits_1_with_a_message(home, args, words):
    assert words in home.run(*args.split(), code=1).stderr
    assert not home.beacon_folder.exists()


@pytest.mark.parametrize("command", ["sync --store-dir codex=empty", "endpoint claude sync"])
def test_the_summary_counts_an_error_in_a_session_that_a_link_leads_to(home, command):
    ClaudeSession(home).prompt(marker("codex", "x")).save()
    home.write(".codex/sessions/rollout-x.jsonl.zst", "not compressed")
    (home.path / "empty").mkdir()
    assert home.json(*command.split(), code=1)["errors"] == 1
