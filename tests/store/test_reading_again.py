"""Reading a file again never takes text out of the store."""

import json
import shutil

import pytest

from tests.store.test_corrections import lay_released
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import lay_recordings
from tests.support.store import column, rows, sync

TEXTS = """SELECT event_id, prompt_text, message_text, command, output, diff, tool_input, redacted
    FROM facts ORDER BY 1"""
TITLES = "SELECT session_id, title FROM sessions ORDER BY 1"
METADATA = '[capture]\nretention = "metadata"\n'


def test_a_lost_cursor_under_metadata_retention_blanks_nothing(home):
    lay_recordings(home)
    sync()
    before = rows(TEXTS), rows(TITLES)
    home.configure(METADATA)
    shutil.rmtree(home.beacon_folder / "state")
    assert sync().events_emitted == 0
    assert (rows(TEXTS), rows(TITLES)) == before


def test_an_archived_rollout_keeps_its_old_text_and_gains_none(home):
    session = CodexSession(home).prompt("Sow the beans.").command("make sow", "sown").save()
    sync()
    before = rows(TEXTS)
    home.configure(METADATA)
    session.prompt("Not to be stored.").save()
    archive = home.path / ".codex/archived_sessions"
    archive.mkdir()
    session.path.rename(archive / session.path.name)
    sync()
    assert set(before) < set(rows(TEXTS))
    assert column(
        "SELECT prompt_text FROM facts WHERE action = 'prompt.submitted' ORDER BY position"
    ) == ["Sow the beans.", None]


@pytest.mark.parametrize("name", ["codex-late-exit-code", "words-at-permission-prompt"])
def test_an_upgrade_under_metadata_retention_corrects_rows_and_keeps_their_text(home, name):
    lay_released(home, name)
    said = "SELECT event_id, prompt_text, command FROM facts"
    before, titles = rows(said), rows(TITLES)
    home.configure(METADATA)
    assert sync().events_emitted
    assert set(before) <= set(rows(said))
    assert rows(TITLES) == titles


def test_a_shortened_file_does_not_take_back_how_a_command_ended(home):
    session = CodexSession(home, layout="legacy").prompt("Test it.")
    running = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\ncollecting\n"
    session.tool("exec_command", {"cmd": "make test"}, running).save()
    start = session.path.read_bytes()
    ended = "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n1 failed\n"
    session.tool("write_stdin", {"session_id": 7, "chars": ""}, ended).save()
    sync()
    session.path.write_bytes(start)
    sync()
    assert rows("SELECT exit_code, output FROM facts WHERE action = 'command.executed'") == [
        (2, "collecting\n1 failed\n")
    ]


def test_a_rewritten_record_does_not_replace_what_it_once_said(home):
    session = ClaudeSession(home).prompt("Test it.").command("make test", "3 passed").save()
    sync()
    before = rows(TEXTS)
    session.path.write_text(session.path.read_text().replace("3 passed", "[cleared]"))
    for _ in range(2):
        sync()
        assert rows(TEXTS) == before
        shutil.rmtree(home.beacon_folder / "state")


def test_a_newer_reader_does_not_blank_text_that_the_source_has_lost(home):
    path = lay_released(home, "codex-late-exit-code", cursors=False)
    [said] = column("SELECT prompt_text FROM facts WHERE action = 'prompt.submitted'")
    outputs = "SELECT event_id FROM facts WHERE action = 'command.executed' AND output <> ''"
    had_output = column(outputs)
    assert had_output
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for payload in (record["payload"] for record in records):
        if "Output:" in str(payload.get("output")):
            payload["output"] = payload["output"].partition("Output:")[0] + "Output:\n"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    sync()
    assert column(outputs) == had_output
    assert column("SELECT prompt_text FROM facts WHERE action = 'prompt.submitted'") == [said]


def test_an_upgrade_does_not_undo_a_redaction(home):
    transcript = lay_released(home, "codex-late-exit-code")
    hidden = transcript.rename(home.path / "hidden")
    commands = "SELECT command FROM facts WHERE action = 'command.executed'"
    word = column(commands)[0].split()[0]
    home.configure(f'[capture]\nredact_patterns = ["{word}"]\n')
    home.run("redact")
    redacted = column(commands)
    assert word not in redacted[0]
    home.configure("")
    hidden.rename(transcript)
    assert sync().events_emitted
    assert column(commands) == redacted
