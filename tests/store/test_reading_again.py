"""Reading a file again never takes text out of the store."""

import shutil

import pytest

from tests.store.test_corrections import lay_released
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
