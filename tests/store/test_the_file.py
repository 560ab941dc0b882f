"""The store as a file: who may see it, and what happens when it is swapped or damaged."""

import os
import shutil
import stat

import duckdb
import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError
from beacon.store.migrations import FORMAT
from beacon.store.writer import Writer
from tests.support.claude import ClaudeSession
from tests.support.home import Home
from tests.support.store import column, make_foreign, prompts, rows, sync


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("one").reply().save()
    sync()
    return session


def modes_under(folder):
    return {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in [folder, *folder.rglob("*")]}


def test_everything_written_is_private_whatever_the_umask(home):
    ClaudeSession(home).prompt("one").save()
    home.run("sync", umask=0)
    home.run("query", "--snapshot", home.beacon_folder / "copy.duckdb", umask=0)
    home.run("query", "from events", "--output", home.beacon_folder / "a.parquet", umask=0)
    assert modes_under(home.path / ".beacon") == {(True, 0o700), (False, 0o600)}
    assert {path.name for path in home.path.iterdir()} == {".beacon", ".claude"}


def test_the_write_ahead_log_is_private_in_a_shared_folder(home):
    home.write(".beacon/endpoint/notes.txt", "").parent.chmod(0o755)
    with Writer(load_config()) as writer:
        with writer.transaction() as database:
            database.run("INSERT INTO internal.imported VALUES ('codex_cli')")
        log = home.store.with_suffix(".duckdb.wal").stat()
    assert log.st_size
    assert stat.S_IMODE(log.st_mode) == 0o600


@pytest.mark.parametrize(("file", "mode"), [("config.toml", 0o700), ("notes.txt", 0o755)])
def test_a_folder_made_by_hand_becomes_private_unless_it_is_shared(home, file, mode):
    home.write(f".beacon/endpoint/{file}", "").parent.chmod(0o755)
    sync()
    assert stat.S_IMODE(home.beacon_folder.stat().st_mode) == mode


def test_beacon_home_moves_everything(home, tmp_path):
    ClaudeSession(home).prompt("one").save()
    home.run("sync", env={"BEACON_HOME": str(tmp_path / "moved")})
    assert (tmp_path / "moved/beacon.duckdb").exists()
    assert not (home.path / ".beacon").exists()


def test_a_home_may_have_spaces_quotes_wildcards_and_accents(tmp_path):
    home = Home(tmp_path / """José's "home" [a]* {b} $x k=v""")
    ClaudeSession(home).prompt("one").save()
    home.run("sync")
    home.run("query", "--snapshot", home.path / "it's [a]*.duckdb")
    home.run("query", "from events", "--output", home.path / "it's [a]*.parquet")
    assert home.query("select prompts from sessions") == [{"prompts": 1}]
    assert len(list(home.path.glob("it's*"))) == 2


@pytest.mark.parametrize("name", ["what?", "back\\slash"])
def test_a_folder_that_duckdb_would_misread_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setenv("BEACON_HOME", str(tmp_path / name))
    with pytest.raises(BeaconError, match="Set BEACON_HOME to another folder"):
        sync()


def test_the_file_is_in_a_format_that_duckdb_1_4_opens(session):
    (tags,) = column("select tags from duckdb_databases() where database_name = 'beacon'")
    assert tags["storage_version"].startswith("v1.4")


def make_newer(store):
    # With a log left over, which merely opening the file for writing would fold into it.
    with duckdb.connect(store) as connection:
        connection.execute("PRAGMA disable_checkpoint_on_shutdown")
        connection.execute("UPDATE internal.store SET format = format + 1")


SPOILERS = {
    "newer": (make_newer, f"newer Beacon (format {FORMAT + 1}"),
    "foreign": (make_foreign, "cannot open the store"),
    "garbage": (lambda store: store.write_bytes(b"garbage!" * 4000), "cannot open the store"),
    "cut short": (lambda store: os.truncate(store, 20_000), "cannot open the store"),
    "empty": (lambda store: store.write_bytes(b""), "cannot open the store"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_newer_or_damaged_store_is_refused_unchanged(home, session, kind):
    spoil, words = SPOILERS[kind]
    spoil(home.store)
    before = {path: path.read_bytes() for path in home.beacon_folder.glob("beacon.*")}
    session.prompt("two").save()
    for attempt in (sync, sync, prompts):
        with pytest.raises(BeaconError, match="left unchanged") as refusal:
            attempt()
        assert words in str(refusal.value)
    assert {path: path.read_bytes() for path in home.beacon_folder.glob("beacon.*")} == before


def test_a_link_to_a_store_that_is_away_is_not_replaced(home, session, tmp_path):
    home.store.rename(tmp_path / "unmounted")
    home.store.symlink_to(tmp_path / "mounted")
    with pytest.raises(BeaconError, match="cannot open the store"):
        sync()
    (tmp_path / "unmounted").rename(tmp_path / "mounted")
    session.prompt("two").save()
    sync()
    assert home.store.is_symlink()
    assert prompts() == ["one", "two"]


def test_a_deleted_store_is_filled_again_with_the_same_ids(home, session):
    before = column("select event_id from events order by 1")
    home.store.unlink()
    sync()
    assert column("select event_id from events order by 1") == before
    assert column("select cost_usd from sessions") != [None]


def test_a_restored_backup_catches_up(home, session):
    backup = home.store.read_bytes()
    session.prompt("two").save()
    sync()
    home.store.write_bytes(backup)
    sync()
    assert prompts() == ["one", "two"]


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_a_store_from_another_machine_keeps_its_rows_and_gains_ours(
    home, session, tmp_path, is_a_copy
):
    other = Home(tmp_path / "other")
    if is_a_copy:
        shutil.copytree(home.beacon_folder, other.beacon_folder)
    ClaudeSession(other, "theirs").prompt("theirs").command("a").command("b").reply().save()
    other.run("sync")
    session.prompt("two").save()
    sync()
    shutil.copy(other.store, home.store)
    sync()
    assert prompts() == ["one", "theirs", "two"]


@pytest.mark.parametrize("content", [None, b"", b"\0\xff{", b'{"version": 99}', b"[]"])
def test_lost_or_damaged_cursors_change_no_row(home, session, content):
    before = rows("from events order by event_id")
    for path in (home.beacon_folder / "state").glob("*.json"):
        path.unlink() if content is None else path.write_bytes(content)
    (report,) = sync().reports
    assert (report.sessions_changed, report.events_emitted) == (1, 0)
    assert rows("from events order by event_id") == before


def test_a_record_that_grows_updates_its_row_and_takes_the_next_revision(session):
    session.reply(output=5, message_id="streamed").save()
    sync()
    (highest,) = column("select max(revision) from events")
    session.reply(output=70, message_id="streamed").save()
    sync()
    usage = rows(f"select output_tokens, revision > {highest} from events where output_tokens > 0")
    assert sorted(usage) == [(20, False), (70, True)]
    assert column("select count(*) = count(distinct revision) from events") == [True]


def test_a_snapshot_answers_like_the_store_and_holds_up_no_sync(home, session):
    home.run("query", "--snapshot", "copy.duckdb")
    with duckdb.connect(home.path / "copy.duckdb") as copy:
        for name in ("facts", "sessions", "handoffs", "lineage", "ancestors('claude')"):
            assert copy.execute(f"from {name}").fetchall() == rows(f"from {name}")
        session.prompt("two").save()
        home.run("sync")
    assert prompts() == ["one", "two"]
