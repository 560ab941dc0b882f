"""kill -9 in a sync, in its workers and in forwarding."""

import pytest

from tests.faults.plans import Plan, Run, random_moment, steps_at
from tests.faults.scenes import backlog, first_import, large_import, later_round, unforwarded
from tests.support.doctor import assert_doctor_names
from tests.support.waiting import eventually

pytestmark = pytest.mark.faults


def kill_thrice(scene, home, chance, tally, kind):
    """Each run begins in the wreck of the last. One that has too little left to do gets through."""
    for attempt in range(3):
        plan = random_moment(chance, scene.steps)
        if attempt:
            plan.step //= 2
        run = Run(home, *scene.command, plan=plan).outlive()
        assert run.errors == ""
        if not run.was_killed:
            assert run.code == 0
            return
        tally.injected(kind, run.strikes)
        if run.was_killed_in_a_round:
            assert_doctor_names(home, "was killed")


@pytest.mark.parametrize("lay", [first_import, large_import, backlog])
def test_a_killed_sync_is_made_up_for(scene_of, lay, tmp_path, chance, tally):
    scene = scene_of(lay)
    home = scene.copy(tmp_path)
    kill_thrice(scene, home, chance, tally, "kill -9 in a sync")
    scene.judge(home, tally)


@pytest.mark.parametrize("part", ["state/store.json", "/outbox/", "/out/", "socket.connect"])
def test_a_round_killed_as_it_commits_alerts_or_forwards_is_made_up_for(
    scene_of, part, tmp_path, chance, tally
):
    scene = scene_of(later_round)
    home = scene.copy(tmp_path)
    run = Run(home, "sync", plan=Plan(chance.choice(steps_at(scene.steps, part)))).outlive()
    assert run.was_killed or run.code == 0
    tally.injected("kill -9 in a round with sinks and destinations", run.strikes)
    if run.was_killed:
        assert_doctor_names(home, "was killed")
    scene.judge(home, tally)


def test_killed_forwarding_is_made_up_for(scene_of, tmp_path, chance, tally):
    scene = scene_of(unforwarded, "forward", "run")
    home = scene.copy(tmp_path)
    kill_thrice(scene, home, chance, tally, "kill -9 in forward run")
    scene.judge(home, tally)


def test_a_killed_worker_is_made_up_for(scene_of, tmp_path, chance, tally):
    scene = scene_of(large_import)
    home = scene.copy(tmp_path)
    victim = chance.choice(sorted(home.path.glob(".codex/sessions/**/*.jsonl")))
    plan = Plan(sources={str(victim): chance.randrange(victim.stat().st_size)})
    run = Run(home, "sync", plan=plan).outlive()
    assert (run.code, "run the sync again" in run.errors) == (1, True)
    tally.injected("kill -9 of a worker", run.strikes)
    assert_doctor_names(home, "a reading process ended")
    scene.judge(home, tally)


def test_the_workers_of_a_killed_sync_write_nothing_more(scene_of, tmp_path, chance, tally):
    scene = scene_of(large_import)
    home = scene.copy(tmp_path)
    # The workers are held in mid-file until the sync is dead.
    sources = {str(path): 1 for path in home.path.glob(".codex/sessions/**/*.jsonl")}
    released = tmp_path / "released"
    hold = f"until [ -e {released} ]; do sleep 0.02; done"
    run = Run(home, "sync", plan=Plan(shell=hold, sources=sources))
    try:
        eventually(lambda: run.strikes or run.process.poll() is not None, 120)
        run.process.kill()
        run.process.wait()
        staged = set(home.beacon_folder.glob("state/staging/*"))
    finally:
        released.touch()
    assert run.outlive().was_killed
    tally.injected("kill -9 in a sync", ["while its workers read"])
    assert set(home.beacon_folder.glob("state/staging/*")) == staged
    assert_doctor_names(home, "was killed")
    scene.judge(home, tally)
