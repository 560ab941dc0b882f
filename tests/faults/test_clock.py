"""A clock that jumps. Only the processes under test see it, and files keep their true times."""

import pytest

from tests.faults.plans import Plan, Run, random_moment, steps_at
from tests.faults.scenes import later_round
from tests.faults.traffic import Traffic, served, with_traffic

pytestmark = pytest.mark.faults

JUMPS = [3 * 3600, 2 * 86_400, 400 * 86_400]


def setting(clock, seconds):
    return f"printf %020d {seconds} 1<> {clock}"


def true_clock(folder):
    (folder / "clock").write_text("0" * 20)
    return str(folder / "clock")


@pytest.mark.parametrize("direction", [-1, 1])
def test_a_jump_during_a_round_changes_no_row_and_no_copy(
    scene_of, direction, tmp_path, chance, tally
):
    scene = scene_of(later_round)
    home = scene.copy(tmp_path)
    clock, seconds = true_clock(tmp_path), direction * chance.choice(JUMPS)
    forwarding = steps_at(scene.steps, "state/forward")[0]
    plan = random_moment(
        chance, scene.steps, last=forwarding, shell=setting(clock, seconds), clock=clock
    )
    run = Run(home, "sync", plan=plan).succeed()
    assert (run.errors, len(run.strikes)) == ("", 1)
    Run(home, "forward", "run", plan=Plan(clock=clock)).succeed()
    tally.injected("a clock that jumps", [f"{seconds} s {run.strikes[0]}"])
    scene.judge(home, tally)


def test_a_server_keeps_up_while_the_clock_jumps_both_ways(scene_of, tmp_path, chance, tally):
    scene = scene_of(with_traffic)
    home = scene.copy(tmp_path)
    traffic, clock = Traffic(home), true_clock(tmp_path)
    with served(home, Plan(clock=clock)) as (run, server):
        for direction in (1, -1, 1, -1):
            seconds = direction * chance.choice(JUMPS)
            with open(clock, "r+") as file:
                file.write(f"{seconds:020d}")
            assert traffic.send(server, 15)
            server.drained()
            tally.injected("a clock that jumps", [f"to {seconds} s under a server"])
    assert (run.code, run.errors) == (0, "")
    scene.judge(home, tally)
