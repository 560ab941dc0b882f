"""`beacon backup --all`, and what a restore does with its files."""

import shutil
from pathlib import Path

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.handoff.notes.draft import Draft
from beacon.handoff.notes.projects import project_named
from beacon.handoff.notes.storage import save_note
from beacon.service.retention.forget import choose, forget
from beacon.service.retention.restore import restore
from beacon.service.retention.user_files import files_to_back_up
from beacon.store.backups import back_up
from beacon.store.issued_briefs import Issued, recorded_ids, save_record
from beacon.store.link_records import LinkChoices, Pair
from tests.support.claude import ClaudeSession
from tests.support.store import column, prompts, sync
from tests.support.traces import files_holding

BACKUP = Path("all.duckdb")
CONFIG = "# token-4711\n"


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("one").reply().save()
    sync()
    home.configure(CONFIG)
    home.write(".beacon/endpoint/rules/team/é.txt", b"\xff mine")
    note("Use cents", session.id)
    save_record(Issued(brief_id="b1", source_harness="claude_code", source_session_id=session.id))
    return session


def note(decision, session_id):
    draft = Draft(f"# Cart\n\n## What we decided\n\n- {decision}\n")
    return save_note(draft, "cart", project="shop", session=("claude_code", session_id))


def own_files():
    return {file.name: file.content for file in files_to_back_up()}


def back_up_all():
    back_up(BACKUP, list(files_to_back_up()))


def test_a_lost_folder_comes_back_whole_and_private(home, session):
    before = own_files()
    assert {"config.toml", "rules/team/é.txt", "notes/shop/LATEST", "issued/b1.json"} < set(before)
    assert "tokens" in home.run("backup", "--all", BACKUP).stdout
    shutil.rmtree(home.beacon_folder)
    assert home.json("restore", BACKUP)["files"] == sorted(before)
    assert (own_files(), prompts()) == (before, ["one"])
    assert not any(path.stat().st_mode & 0o077 for path in [BACKUP, *home.beacon_folder.rglob("*")])
    assert files_holding(home.beacon_folder, "token-4711") == {"config.toml"}


def test_without_the_flag_a_backup_holds_only_the_store(home, session):
    home.run("backup", BACKUP)
    with duckdb.connect(BACKUP, read_only=True) as backup:
        tables = backup.sql("SELECT table_name FROM duckdb_tables() ORDER BY 1").fetchall()
    assert [name for (name,) in tables] == column(
        "SELECT table_name FROM duckdb_tables() ORDER BY 1"
    )


def test_a_restore_keeps_what_it_replaces_and_leaves_newer_work(home, session):
    back_up_all()
    config = home.configure("")
    rule = home.write(".beacon/endpoint/rules/new.txt", "new")
    newer = note("No ORM", session.id)
    assert restore(BACKUP, store_only=True).files == []
    config.write_text("[broken")
    done = restore(BACKUP)
    assert (done.files, config.read_text(), rule.exists()) == (["config.toml"], CONFIG, True)
    assert Path(done.previous_files, "config.toml").read_text() == "[broken"
    assert project_named("shop").latest() == newer
    assert "No ORM" in newer.with_name("DECISIONS.md").read_text()


def test_the_notes_and_briefs_of_a_forgotten_session_stay_out(home, session):
    back_up_all()
    forget(choose([session.id], None, None))
    assert restore(BACKUP).files == []
    assert (files_holding(home.beacon_folder, "Use cents"), recorded_ids()) == (set(), set())


def test_restored_notes_are_redacted_by_the_patterns_added_since(home, session):
    back_up_all()
    shutil.rmtree(home.beacon_folder / "notes")
    home.configure("[capture]\nredact_patterns = ['c.nts']")
    restore(BACKUP)
    assert "Use [REDACTED]" in project_named("shop").newest().read_text()


def test_choices_of_links_are_merged_and_the_newer_one_wins(home, session):
    first, second = (Pair(("pi", "a"), ("pi", name)) for name in "bc")
    LinkChoices(unlinked={first, second}).choose(first, None)
    back_up_all()
    LinkChoices().choose(first, "continuation")
    restore(BACKUP)
    assert LinkChoices.load() == LinkChoices(linked=[(first, "continuation")], unlinked={second})


@pytest.mark.parametrize(
    "name", ["../out", "rules/../../out", "{home}/out", "beacon.duckdb", "rules", "notes/link/out"]
)
def test_a_path_that_is_not_beacons_is_refused_before_anything_changes(home, session, name):
    files = list(files_to_back_up())
    back_up(BACKUP, [*files, files[0]._replace(name=name.format(home=home.path))])
    (home.beacon_folder / "notes/link").symlink_to(home.path)
    config, store = home.configure(""), home.store.read_bytes()
    with pytest.raises(BeaconError, match="Nothing was changed"):
        restore(BACKUP)
    assert (config.read_text(), home.store.read_bytes()) == ("", store)
    assert not list(home.path.rglob("out"))
