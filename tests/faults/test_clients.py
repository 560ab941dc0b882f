"""Clients that open the store, write to it, close it and are killed, while Beacon works."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from beacon.core.fs import spool
from tests.faults.disks import filling, shell, small_disk
from tests.faults.plans import Plan, Run, steps_at
from tests.faults.scenes import later_round
from tests.faults.traffic import hook_call
from tests.support.claude import ClaudeSession
from tests.support.clients import VERSIONS, Client, ClientError
from tests.support.doctor import assert_doctor_names
from tests.support.store import column, sync

pytestmark = pytest.mark.faults

IS_A_COMMAND = "action = 'command.executed'"
WRITES = (
    "CREATE OR REPLACE TABLE mine AS SELECT md5(range::VARCHAR) AS text FROM range(150000)",
    "CREATE TABLE IF NOT EXISTS few (n INT); INSERT INTO few FROM range(9)",
    "DROP TABLE IF EXISTS mine",
    "CHECKPOINT",
)


def disturb(home, chance, versions, is_over):
    """Run one client after another, and return how each of them ended."""
    endings = []
    while not is_over.is_set():
        read_only, version = chance.random() < 0.25, chance.choice(versions)
        # A client cannot connect while Beacon, or a client that can write, has the store open.
        with suppress(ClientError):
            client = Client(home.store, read_only=read_only, version=version)
            for _ in range(chance.randrange(8)):
                client.begin("SELECT count(*) FROM facts" if read_only else chance.choice(WRITES))
                time.sleep(chance.uniform(0, 0.6))
            ending = chance.choice(["close", "kill"])
            getattr(client, ending)()
            endings.append(f"{ending} {version}, read_only={read_only}")
    return endings


def assert_only_kept_copies_remain(home):
    assert not home.store.is_symlink()
    assert {old["kept_because"] for old in home.json("status")["old_copies"]} <= {"own_tables"}


@pytest.mark.parametrize("versions", [["1.4"], ["newest", "newest"]], ids=["1.4", "two newest"])
def test_clients_that_come_and_go_cost_no_row(home, versions, chance, tally):
    session = ClaudeSession(home).prompt("Begin").save()
    sync()
    Client(home.store, version=versions[0]).close()
    is_over, expected = threading.Event(), []
    with ThreadPoolExecutor() as pool:
        clients = [
            pool.submit(disturb, home, random.Random(chance.random()), [version], is_over)
            for version in versions
        ]
        try:
            for number in range(25):
                session.command(f"make step-{number}").save()
                spool.put("hooks claude", hook_call(number)[1].encode())
                expected += [f"make step-{number}", f"upload part-{number}"]
                assert Run(home, "sync").succeed().errors == ""
                stored = home.query(f"SELECT command FROM facts WHERE {IS_A_COMMAND}")
                assert len(stored) == len(expected)
                time.sleep(chance.uniform(0, 0.4))
        finally:
            is_over.set()
        tally.injected("a client that came and went", [e for c in clients for e in c.result()])
    sync()  # If the last client was killed, this folds its log into the store.
    sync()
    found = column(f"SELECT command FROM events WHERE {IS_A_COMMAND}")
    doubled = [text for text in found if found.count(text) > expected.count(text)]
    tally.compared(len(expected), sorted({*expected} - {*found}), doubled)
    assert_only_kept_copies_remain(home)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("part", ["the move", "the removal"])
def test_a_sync_killed_as_it_moves_the_store_is_made_up_for(
    scene_of, version, part, tmp_path, chance, tally
):
    def run_with_a_client(plan):
        home = scene.copy(tmp_path)
        client = Client(home.store, version=version)
        client.run("CREATE TABLE mine AS SELECT 1")
        if part == "the removal":
            home.query("SELECT 1")
            client.close()
        return home, client, Run(home, "sync", plan=plan).outlive()

    scene = scene_of(later_round)
    _, client, undisturbed = run_with_a_client(None)
    client.close()
    among_copies = steps_at(undisturbed.noted("step"), ".copies")
    for step in chance.sample(range(among_copies[0], among_copies[-1] + 2), 3):
        home, client, run = run_with_a_client(Plan(step))
        tally.injected(f"kill -9 in {part} of a copy", run.strikes)
        Run(home, "sync").succeed()
        chance.choice([client.close, client.kill])()
        Run(home, "sync").succeed()
        assert home.query("SELECT count(*) AS n FROM mine") == [{"n": 1}]
        assert [path.name for path in home.beacon_folder.glob("beacon.*")] == ["beacon.duckdb"]
        scene.judge(home, tally)


def test_an_old_client_that_writes_after_a_crash_costs_no_row(scene_of, tmp_path, chance, tally):
    """DuckDB 1.4 does not see the log that Beacon leaves while the store is a link."""

    def run_on_a_link(plan):
        home = scene.copy(tmp_path)
        first = Client(home.store)
        home.query("SELECT 1")
        return home, first, Run(home, "sync", plan=plan).outlive()

    scene = scene_of(later_round)
    _, first, undisturbed = run_on_a_link(None)
    first.close()
    step = chance.choice(steps_at(undisturbed.noted("step"), "/spool/")[1:]) + 1
    home, first, run = run_on_a_link(Plan(step))
    tally.injected("kill -9 in a sync, and then a client", run.strikes)
    with Client(home.store, version="1.4") as client:
        client.run("CREATE TABLE mine AS SELECT 1")
    first.close()
    scene.judge(home, tally)


@pytest.mark.usefixtures("private_mounts")
def test_no_room_for_a_copy_is_said_and_loses_nothing(scene_of, tmp_path, tally):
    scene = scene_of(later_round)
    home = scene.copy(tmp_path)
    disk = home.path.parent / "disk"
    disk.mkdir()
    home.store.symlink_to(home.store.rename(disk / "beacon.duckdb"))
    with small_disk(disk) as ballast, Client(home.store) as client:
        shell(filling(ballast, 400_000))
        run = Run(home, "sync").outlive()
        assert (run.code, f"no room in {disk} for a copy" in run.errors) == (1, True), run.errors
        assert f"process {client.pid}" in run.errors
        assert not list(disk.glob("*.copies/*"))
        tally.injected("no room for a copy", ["before a sync"])
        assert_doctor_names(home, "no room")
        ballast.unlink()
        Run(home, "sync").succeed()
    scene.judge(home, tally)
