"""The server, killed under load, and in a crowd."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.plans import Plan, Run
from tests.faults.traffic import Traffic, large_with_traffic, served, with_traffic
from tests.support.doctor import assert_doctor_names

pytestmark = pytest.mark.faults


def test_a_killed_server_or_hook_loses_nothing_that_it_accepted(scene_of, tmp_path, chance, tally):
    scene = scene_of(with_traffic)
    home = scene.copy(tmp_path)
    traffic = Traffic(home)
    for _ in range(3):
        # Accepting a request takes three steps, so the traffic outlasts all these lives.
        plan = Plan(chance.randrange(20, 70), chance.choice([0, chance.random() / 50]))
        with served(home, plan) as (run, server):
            if server:
                traffic.send(server, hooks=2)
            run.process.wait(120)
        assert run.was_killed
        tally.injected("kill -9 in serve", run.strikes)
        if run.was_killed_in_a_round:
            assert_doctor_names(home, "was killed")
    with served(home) as (run, server):
        assert traffic.send(server)
        time.sleep(chance.random() / 4)
        run.process.kill()
    tally.injected("kill -9 in serve", ["just after its last answer"])
    for step in range(4):
        hook = traffic.call_hook(0, step)
        assert hook.was_killed
        tally.injected("kill -9 in a hook", hook.strikes)
    scene.judge(home, tally)


def test_eight_syncs_a_server_and_a_reader_all_succeed_at_once(scene_of, tmp_path, chance, tally):
    scene = scene_of(large_with_traffic)
    home = scene.copy(tmp_path)
    traffic = Traffic(home)

    def sync_after(seconds):
        time.sleep(seconds)
        assert Run(home, "sync").succeed().errors == ""

    sql = "SELECT count(*) AS rows, count(DISTINCT event_id) AS ids FROM events"
    seen = []
    with ThreadPoolExecutor(9) as pool:
        syncs = [pool.submit(sync_after, chance.uniform(0, 2)) for _ in range(8)]
        with served(home) as (run, server):
            sending = pool.submit(traffic.send, server)
            while not all(each.done() for each in [*syncs, sending]):
                seen += home.query(sql)
            assert [each.result() for each in [*syncs, sending]] == [None] * 8 + [True]
    assert (run.code, run.errors) == (0, "")
    counts = [each["rows"] for each in seen]
    assert [each["ids"] for each in seen] == counts == sorted(counts) != []
    tally.injected("eight syncs, a server and a reader at once", [f"the reader saw {counts}"])
    scene.judge(home, tally)
