"""kill -9 and a full disk in a migration, and in the commands that replace or copy the store."""

import shutil
import tarfile

import duckdb
import pytest

from beacon.store.migrations import FORMAT
from tests.faults.disks import assert_it_said_why, filling, small_disk
from tests.faults.plans import Run, random_moment, steps_at
from tests.faults.rows import rows_of
from tests.faults.scenes import FIXTURES, transcripts
from tests.support.claude import ClaudeSession
from tests.support.doctor import assert_doctor_names
from tests.support.traces import files_holding

pytestmark = pytest.mark.faults

WORD = "zebra-4711"
BACKUP = "out/backup.duckdb"
COMMANDS = {
    "forget": ("forget", "wordy", "--yes"),
    "prune": ("prune", "--older-than", "2026-12-02"),
    "redact": ("redact",),
    "backup": ("backup", BACKUP),
    "restore": ("restore", BACKUP),
}


def format_1(home, _):
    with tarfile.open(FIXTURES / "stores/format-1.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            home.write(member.name, archive.extractfile(member).read())
    home.store.chmod(0o600)
    (home.beacon_folder / "spool").chmod(0o700)
    # Its sink refuses every alert.
    home.configure("")
    shutil.rmtree(home.beacon_folder / "outbox")


def archive(home, receiver):
    """A store that is ahead of its backup. Only the store still has the sessions of the chain."""
    transcripts(home, receiver)
    Run(home, "sync").succeed()
    (home.path / BACKUP).parent.mkdir()
    Run(home, *COMMANDS["backup"]).succeed()
    wordy = ClaudeSession(home, "wordy").prompt(f"Use {WORD}").command(f"upload {WORD}").save()
    Run(home, "sync").succeed()
    for name in ("first", "second", "wordy"):
        wordy.path.with_stem(name).unlink()
    Run(home, "sync").succeed()
    home.configure(f'[capture]\nredact_patterns = ["{WORD}"]')


def contents(path):
    with duckdb.connect(path, read_only=True) as database:
        return [
            database.sql(sql).fetchall()
            for sql in (
                "SELECT format FROM internal.store",
                "SELECT event_id FROM events ORDER BY 1",
            )
        ]


@pytest.mark.parametrize("attempt", range(3))
def test_a_killed_migration_leaves_one_format_whole(scene_of, attempt, tmp_path, chance, tally):
    scene = scene_of(format_1)
    home = scene.copy(tmp_path)
    older = contents(home.store)
    first = steps_at(scene.steps, "CHECKPOINT")[0]
    last = min(step for step in steps_at(scene.steps, "state/store.json") if step > first)
    run = Run(home, "sync", plan=random_moment(chance, scene.steps, first, last)).outlive()
    assert run.was_killed
    tally.injected("kill -9 in a migration", run.strikes)
    found = contents(home.store)
    backups = [contents(path) for path in home.beacon_folder.glob("backups/[!.]*.duckdb")]
    assert set(older[1]) <= set(found[1])
    assert (found, backups) == (older, []) or backups == [older]
    assert_doctor_names(home, "was killed")
    Run(home, "sync").succeed()
    assert contents(home.store)[0] == [(FORMAT,)]
    assert [contents(path) for path in home.beacon_folder.glob("backups/*")] == [older]
    scene.judge(home, tally)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_command_leaves_the_store_whole_and_finishes_when_run_again(
    scene_of, name, tmp_path, chance, tally
):
    scene = scene_of(archive, *COMMANDS[name])
    home = scene.copy(tmp_path)
    before = [contents(home.store), contents(home.path / BACKUP)]
    after = [contents(scene.just_after.store), contents(scene.just_after.path / BACKUP)]
    assert home.store.name in files_holding(home.beacon_folder, WORD)
    assert (rows_of(home) == scene.expected) == (name == "backup")
    for attempt in range(3):
        plan = random_moment(chance, scene.steps)
        if not attempt:
            plan.delay = 0  # A timed kill can come too late, and the first must land.
        run = Run(home, *scene.command, plan=plan).outlive()
        assert run.was_killed or (attempt and run.code == 0), run.errors
        assert contents(home.store) in (before[0], after[0])
        assert contents(home.path / BACKUP) in (before[1], after[1])
        if not run.was_killed:
            break
        tally.injected(f"kill -9 in {name}", run.strikes)
    Run(home, *scene.command).succeed()
    assert [contents(home.store), contents(home.path / BACKUP)] == after
    if name in ("forget", "redact"):
        assert files_holding(home.beacon_folder, WORD) == {"config.toml"}
    scene.judge(home, tally)


@pytest.mark.usefixtures("private_mounts")
@pytest.mark.parametrize("name", ["sync", "forget", "restore"])
def test_a_full_disk_leaves_the_store_whole(scene_of, name, tmp_path, chance, tally):
    scene = scene_of(archive, *COMMANDS[name]) if name in COMMANDS else scene_of(format_1)
    home = scene.copy(tmp_path)
    whole = [contents(home.store)[1], contents(scene.just_after.store)[1]]
    with small_disk(home.path / ".beacon") as ballast:
        fault = filling(ballast, chance.choice([0, 4096, chance.randrange(1_000_000)]))
        plan = random_moment(chance, scene.steps, last=len(scene.steps) // 2, shell=fault)
        run = Run(home, *scene.command, plan=plan).outlive()
        assert_it_said_why(run, "No space left")
    if run.errors:
        tally.injected("a full disk", run.strikes)
    assert contents(home.store)[1] in whole
    if name == "sync" and run.code:
        assert_doctor_names(home, "No space left")
    Run(home, *scene.command).succeed()
    scene.judge(home, tally)
