"""Whatever is promised of the store also holds while a client has it open."""

import shutil
from pathlib import Path

import pytest

from beacon.core.errors import BeaconError
from beacon.store.migrations import FORMAT
from tests.store.test_clients import add, assert_plain, old_copies
from tests.store.test_upgrades import format_of, unpack
from tests.support.claude import ClaudeSession
from tests.support.clients import Client
from tests.support.doctor import checks
from tests.support.home import Home
from tests.support.store import column, prompts, sync
from tests.support.traces import files_holding

WORD = "zqxjkvwpy"


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("1").reply().save()
    sync()
    return session


@pytest.mark.parametrize("read_only", [True, False])
@pytest.mark.parametrize("command", [("forget", "private", "--yes"), ("redact",)])
def test_removed_text_is_named_until_its_copy_is_free(home, session, command, read_only):
    ClaudeSession(home, "private").prompt(WORD).save()
    sync()
    home.configure(f'[capture]\nredact_patterns = ["{WORD}"]')
    with Client(home.store, read_only=read_only):
        said = home.run(*command).stdout
        (old,) = old_copies(home)
        assert f"removes once no program has it open: {old['path']}" in said
        held = str(Path(old["path"]).relative_to(home.beacon_folder))
        assert files_holding(home.beacon_folder, WORD) == {"config.toml", held}
    sync()
    assert files_holding(home.beacon_folder, WORD) == {"config.toml"}


def test_forget_removes_a_free_copy_and_names_a_kept_one(home, session):
    with Client(home.store) as keeper:
        add(session, "2")
        keeper.run("CREATE TABLE mine (n INT)")
        with Client(home.store):
            add(session, "3")
    left = home.json("forget", session.id, "--yes")["out_of_reach"]
    (kept,) = old_copies(home)
    assert [copy["kind"] for copy in left] == ["kept_copy", "transcript"]
    assert left[0]["place"] == kept["path"]
    (check,) = (check for check in checks(home) if check["name"] == "old copy")
    assert (check["status"], check["target"]) == ("warn", kept["path"])


def test_prune_says_that_a_held_copy_still_has_the_sessions(home, session):
    session.path.unlink()
    with Client(home.store) as client:
        done = home.run("prune", "--older-than", "1s")
        assert (prompts(), client.prompts()) == ([], ["1"])
    assert "still has the pruned sessions" in done.stderr


@pytest.mark.parametrize("read_only", [True, False])
def test_a_backup_is_made_and_restored(home, session, read_only):
    with Client(home.store, read_only=read_only):
        home.run("backup", "backup.duckdb")
        add(session, "2")
        with Client(home.store, read_only=read_only) as client:
            previous = home.json("restore", "backup.duckdb")["previous_store"]
            assert (prompts(), client.prompts()) == (["1"], ["1", "2"])
    sync()
    assert_plain(home)
    with Client(previous) as kept:
        assert kept.run("SELECT prompts FROM sessions") == [[2]]


def test_no_output_replaces_a_file_of_a_moved_store(home, session):
    with Client(home.store):
        add(session, "2")
        for path in (home.store, f"{home.store}.wal", old_copies(home)[0]["path"]):
            assert "Choose another" in home.run("query", "--snapshot", path, code=1).stderr


@pytest.mark.parametrize("read_only", [True, False])
def test_an_older_store_is_upgraded_beside_its_client(home, read_only):
    events = len(unpack(home, 2)["events"])
    with Client(home.store, read_only=read_only) as client:
        assert column("SELECT count(*) FROM events") == [events]
        assert client.run("SELECT format FROM internal.store") == [[2]]
        if not read_only:
            client.run("DELETE FROM events")
    sync()
    assert_plain(home)
    (backup,) = home.beacon_folder.glob("backups/*")
    assert (format_of(backup), format_of(home.store)) == (2, FORMAT)


@pytest.mark.parametrize("version", ["1.4", "newest"])
def test_the_copies_of_a_store_on_another_disk_stay_there(home, session, tmp_path, version):
    disk = tmp_path / "disk"
    disk.mkdir()
    home.store.symlink_to(home.store.rename(disk / "mine.db"))
    with Client(home.store, version=version) as client:
        client.run("CREATE TABLE mine AS SELECT 7")
        add(session, "2")
        assert Path(old_copies(home)[0]["path"]).is_relative_to(disk)
        assert [path.name for path in home.beacon_folder.glob("beacon.*")] == ["beacon.duckdb"]
        disk.rename(tmp_path / "unmounted")
        with pytest.raises(BeaconError, match="disk is mounted"):
            add(session, "3")
        (tmp_path / "unmounted").rename(disk)
    sync()
    assert (home.store.readlink(), list(disk.iterdir())) == (disk / "mine.db", [disk / "mine.db"])
    assert (prompts(), column("FROM mine")) == (["1", "2", "3"], [7])


@pytest.mark.parametrize("by_hand", ["rm", "mv"])
def test_a_link_that_is_deleted_or_moved_takes_no_data_with_it(home, session, by_hand):
    with Client(home.store):
        add(session, "2")
    session.path.unlink()
    real = home.store.resolve()
    home.store.unlink() if by_hand == "rm" else home.store.rename(home.path / "aside.duckdb")
    add(ClaudeSession(home, "new"), "3")
    sync()
    assert prompts() == ["3"]
    assert {old["path"]: old["kept_because"] for old in old_copies(home)}[str(real)] == "unlinked"
    home.run("restore", real)
    assert prompts() == ["1", "2"]


def test_the_whole_folder_can_be_moved(home, session, tmp_path):
    with Client(home.store):
        add(session, "2")
    other = Home(tmp_path / "other")
    shutil.copytree(home.beacon_folder, other.beacon_folder, symlinks=True)
    shutil.rmtree(home.beacon_folder)
    other.run("sync")
    assert other.query("SELECT prompts FROM sessions") == [{"prompts": 2}]
    assert_plain(other)
