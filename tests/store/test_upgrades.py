import json
import tarfile

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.service.retention.restore import restore
from beacon.store import migrations
from beacon.store.connection import empty_store
from beacon.store.migrations import FORMAT
from tests.store.make_fixture import FIXTURES
from tests.support.claude import ClaudeSession
from tests.support.store import column, prompts, rows, sync

SHAPE = """SELECT schema_name, table_name, column_name, data_type, is_nullable, column_default
    FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal ORDER BY ALL"""


def unpack(home, number):
    with tarfile.open(FIXTURES / f"format-{number}.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            home.write(member.name, archive.extractfile(member).read())
    return json.loads((home.path / "answers.json").read_text())


def format_of(path):
    with duckdb.connect(path, read_only=True) as database:
        return database.execute("SELECT format FROM internal.store").fetchone()[0]


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_what_each_format_stored_opens_whole_and_goes_on(home, number):
    for name, stored in unpack(home, number).items():
        columns = ", ".join(f'"{column}"' for column in stored[0])
        assert home.query(f"SELECT {columns} FROM {name} ORDER BY ALL") == stored
    assert rows(SHAPE) == empty_store().run(SHAPE)
    assert len(home.json("handoff", "history")) == 1
    assert "Use cents." in home.run("handoff", "prime", "shop").stdout
    assert home.json("status")["waiting_alerts"] == 3
    ClaudeSession(home).prompt("A new one.").save()
    sync()
    assert {"A new one.", "Not stored yet.", "Round the cart."} < set(prompts())


def test_an_upgrade_comes_after_a_backup_which_can_be_restored(home):
    events = len(unpack(home, 1)["events"])
    ClaudeSession(home).prompt("A new one.").save()
    sync()
    (backup,) = home.beacon_folder.glob("backups/*")
    assert (format_of(backup), format_of(home.store)) == (1, FORMAT)
    assert restore(backup).events == events
    assert (format_of(backup), format_of(home.store)) == (1, FORMAT)


def test_an_upgrade_that_fails_leaves_the_older_format_whole(home, monkeypatch):
    events = len(unpack(home, 1)["events"])
    with monkeypatch.context() as patched:
        patched.setattr(migrations, "views_sql", lambda: "FROM x")
        with pytest.raises(BeaconError, match="is kept"):
            prompts()
    assert format_of(home.store) == 1
    assert column("SELECT count(*) FROM events") == [events]


def test_the_log_of_a_store_that_was_moved_away_is_kept(home):
    home.write(".beacon/endpoint/beacon.duckdb.wal", "its last commits")
    ClaudeSession(home).prompt("one").save()
    sync()
    assert [path.read_text() for path in home.beacon_folder.glob("backups/*")] == [
        "its last commits"
    ]
