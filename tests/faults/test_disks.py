"""A disk that is really full, and folders that are really read-only, even for root."""

import pytest

from tests.faults.disks import assert_it_said_why, filling, protecting, shell, small_disk
from tests.faults.plans import Plan, Run, random_moment, steps_at
from tests.faults.scenes import large_import, later_round
from tests.faults.traffic import Traffic, served, with_traffic
from tests.support.doctor import assert_doctor_names, assert_doctor_passes
from tests.support.waiting import eventually

pytestmark = [pytest.mark.faults, pytest.mark.usefixtures("private_mounts")]

FOLDERS = ["", "state", "state/staging", "state/forward", "spool", "outbox", "../../out"]


@pytest.mark.parametrize(
    ("lay", "disk"), [(large_import, ".beacon"), (later_round, ".beacon"), (later_round, "out")]
)
def test_a_disk_that_fills_during_a_sync_loses_nothing(
    scene_of, lay, disk, tmp_path, chance, tally
):
    scene = scene_of(lay)
    home = scene.copy(tmp_path)
    with small_disk(home.path / disk) as ballast:
        fault = filling(ballast, chance.choice([0, 4096, chance.randrange(50_000)]))
        plan = random_moment(chance, scene.steps, shell=fault)
        runs = [Run(home, "sync", plan=plan).outlive(), Run(home, "sync").outlive()]
        if lay is later_round:
            runs.append(Run(home, "forward", "run").finish())
        for run in runs:
            assert_it_said_why(run, "No space left")
        if any(run.errors for run in runs):
            tally.injected("a full disk", runs[0].strikes)
        home.query("FROM sessions")
        if runs[1].code:
            assert_doctor_names(home, "No space left")
    if runs[1].code:
        # There is space again, and so only the record can show that the last sync failed.
        assert_doctor_names(home, "No space left")
    scene.judge(home, tally)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_that_turns_read_only_loses_nothing(scene_of, name, tmp_path, chance, tally):
    scene = scene_of(later_round)
    home = scene.copy(tmp_path)
    folder = (home.beacon_folder / name).resolve()
    inside = str((scene.undisturbed.beacon_folder / name).resolve())
    plan = Plan(chance.randrange(steps_at(scene.steps, inside)[-1]), shell=protecting(folder))
    try:
        runs = [Run(home, "sync", plan=plan).outlive(), Run(home, "forward", "run").finish()]
        for run in runs:
            assert_it_said_why(run, "Read-only file system", "cross-device")
        if any(run.errors for run in runs):
            tally.injected("a read-only folder", runs[0].strikes)
        home.query("FROM sessions")
        if runs[0].code:
            assert_doctor_names(home, "Read-only file system", "cross-device")
    finally:
        shell(f"umount {folder}")
    scene.judge(home, tally)


@pytest.mark.parametrize("kind", ["a full disk", "a read-only folder"])
def test_a_server_refuses_what_it_cannot_keep_and_recovers_by_itself(
    scene_of, kind, tmp_path, chance, tally
):
    scene = scene_of(with_traffic)
    home = scene.copy(tmp_path)
    traffic = Traffic(home)
    folder = home.beacon_folder
    with (
        small_disk(home.path / ".beacon") as ballast,
        # As a service's log is, this is on the same disk.
        ballast.with_name("log").open("w") as log,
        served(home, stderr=log) as (run, server),
    ):
        fault, cure = {
            "a full disk": (filling(ballast), f"rm {ballast}"),
            "a read-only folder": (protecting(folder), f"umount -l {folder}"),
        }[kind]
        assert traffic.send(server, chance.randrange(1, 6))
        shell(fault)
        touched = home.path / ".claude/projects/-home-dev-shop/second.jsonl"

        def is_degraded():
            touched.touch()
            return not traffic.send(server, 1) and server.health()["status"] == "degraded"

        eventually(is_degraded, 60)
        tally.injected(kind, ["under a server"])
        assert_doctor_names(home, "No space left", "Read-only file system")
        shell(cure)
        assert traffic.send(server)
        server.wait_until(lambda health: (health["status"], health["queue_depth"]) == ("ok", 0))
        assert_doctor_passes(home)
    assert run.code == 0
    assert "Traceback" not in (home.path / ".beacon/log").read_text()
    scene.judge(home, tally)
