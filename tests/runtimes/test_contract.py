"""What every reader promises, checked on its recording."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from beacon.handoff.export.briefing import Briefing
from beacon.runtimes.registry import RUNTIMES
from beacon.sync.catalog import Catalog
from tests.support.recordings import lay_recordings
from tests.support.store import rows, sync

ROWS = "SELECT * EXCLUDE (revision, digest{}) FROM events ORDER BY event_id"
SESSIONS = "SELECT * EXCLUDE (started_at, updated_at) FROM sessions ORDER BY session_id"
TOLD = ("## Requests", "## Files changed", "## Recent commands")


@pytest.fixture(params=RUNTIMES, ids=lambda runtime: runtime.name)
def runtime(request, home):
    lay_recordings(home)
    assert files_of(request.param), "every runtime needs a recording in tests/fixtures/recorded"
    return request.param


def files_of(runtime):
    places = runtime.places(runtime.root())
    found = (path for place in places for path in (place, *place.rglob("*")))
    return {path: path.read_bytes() for path in found if path.is_file()}


def stored(runtime):
    return rows(ROWS.format("" if runtime.has_times else ", timestamp")), rows(SESSIONS)


def write_a_part(path, whole, share):
    """A file as it might have been caught: a log in mid-line, a database with fewer rows."""
    if not whole.startswith(b"SQLite format 3"):
        path.write_bytes(whole[: int(len(whole) * share)] if "json" in path.name else whole)
        return
    path.write_bytes(whole)
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("part", "messages"):
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
                newest = f"(SELECT max(rowid) * {share} FROM {table})"
                database.execute(f"DELETE FROM {table} WHERE rowid > {newest}")


def test_syncing_in_steps_equals_syncing_once(home, runtime):
    files = files_of(runtime)
    sync(runtime.name)
    at_once = stored(runtime)
    shutil.rmtree(home.beacon_folder)
    # A Claude Code fork cannot be known for one until its first copied reply is there.
    for share in (0.45, 0.8, 1):
        for path, whole in files.items():
            write_a_part(path, whole, share)
        sync(runtime.name)
    assert at_once[0]
    events, sessions = stored(runtime)
    assert sessions == at_once[1]
    assert events == at_once[0]


def test_reading_again_adds_nothing_even_from_another_place_and_touches_no_source(home, runtime):
    files = files_of(runtime)
    first = sync(runtime.name)
    assert (first.problems, first.warnings) == ([], [])
    assert first.reports[0].events_emitted
    assert sync(runtime.name).reports[0].sessions_changed == 0
    shutil.rmtree(home.beacon_folder / "state")
    assert sync(runtime.name).reports[0].events_emitted == 0
    assert files_of(runtime) == files
    ids = f"SELECT event_id FROM events WHERE harness = '{runtime.harness}' ORDER BY 1"
    expected = rows(ids)
    shutil.rmtree(home.beacon_folder)
    moved = runtime.root().rename(home.path / "moved here")
    home.run("sync", "--store-dir", f"{runtime.name.upper()}={moved}")
    assert rows(ids) == expected


def test_the_brief_from_the_store_tells_what_the_one_from_the_file_does(home, runtime):
    def briefs(origin):
        told = {}
        for session_id in ids:
            briefing = Briefing(Catalog(), session_id, harness=runtime.harness)
            assert briefing.history.origin == origin
            sections = f"\n{briefing.brief('distilled').text}".split("\n## ")
            told[session_id] = [text for text in sections if f"## {text}".startswith(TOLD)]
        return told

    sync(runtime.name)
    listed = Catalog().entries(harness=runtime.harness, subagents=True)
    ids = [entry.id for entry in listed]
    assert sorted(ids) == [
        row[0]
        for row in rows(
            f"SELECT session_id FROM sessions WHERE harness = '{runtime.harness}' ORDER BY 1"
        )
    ]
    from_files = briefs("session_store")
    for path in files_of(runtime):
        path.unlink()
    assert any(len(sections) == len(TOLD) for sections in from_files.values())
    assert briefs("runtime_log") == from_files
