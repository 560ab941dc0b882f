"""A history large enough for worker processes is exact, whatever befalls the sync."""

import random
import resource
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from beacon.store import reading
from benchmarks.history import write_history
from benchmarks.truth import differences
from tests.faults.plans import Plan, Run
from tests.support.store import column, sync
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    return folder, write_history(folder, 14)


@pytest.fixture
def check(home, history):
    """Puts the history in the home, and gives the check that the store holds exactly that."""
    folder, truth = history
    for name in (".claude", ".codex"):
        (home.path / name).symlink_to(folder / name)

    def is_exact():
        with reading() as database:
            assert differences(truth, database.rows) == []
        assert column("select count(*) - count(distinct event_id) from events") == [0]
        assert column("select count(*) from lineage where depth > 0") == [len(truth["links"])]
        assert not list(home.beacon_folder.glob("state/staging/*"))

    return is_exact


def workers_of(process):
    eventually(psutil.Process(process.pid).children)
    return psutil.Process(process.pid).children()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_two_syncs_and_a_query_at_once_all_succeed(home, check):
    commands = (["sync"], ["sync"], ["endpoint", "codex", "sync"], ["query", "from sessions"])
    running = [home.start(*command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait(60) for process in running] == [0] * 4
    check()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_kill_9_at_any_moment_loses_nothing_and_leaves_no_worker(home, check, seed):
    chance = random.Random(seed)
    for step in range(5):
        process = home.start("sync", stderr=subprocess.PIPE)
        if step == 0:
            workers_of(process)
        time.sleep(0.25 * (step + chance.random()))
        workers = psutil.Process(process.pid).children()
        process.kill()
        # The workers share this pipe, so it ends only when the last of them has.
        assert process.communicate(timeout=30)[1] == b""
        eventually(lambda workers=workers: all(map(has_ended, workers)))
    assert sync().problems == []
    check()


def test_a_killed_worker_fails_the_sync_and_the_next_makes_up_for_it(home, check):
    process = home.start("sync", stderr=subprocess.PIPE, text=True)
    workers_of(process)[0].kill()
    assert "run the sync again" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    sync()
    check()


def test_a_file_size_limit_gets_one_message_and_loses_nothing(home, check):
    def limit(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    for size in (0, 100_000, 1_500_000):
        complaint = home.run("sync", code=1, preexec_fn=limit(size)).stderr
        assert len(complaint.splitlines()) == 1
        assert "free space" in complaint
    sync()
    check()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
@pytest.mark.parametrize("kilobytes", [1000, 3000])
def test_a_disk_that_fills_up_loses_nothing(home, check, kilobytes):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mount namespace")
    script = f"""
        mkdir small && mount -t tmpfs -o size={kilobytes}k none small || exit 9
        BEACON_HOME=small/endpoint beacon sync; code=$?
        cp -a small .beacon; exit $code
    """
    full = subprocess.run([*private, script], capture_output=True, text=True, timeout=60)
    assert full.returncode == 1
    assert len(full.stderr.splitlines()) == 1
    assert "free space" in full.stderr
    sync()
    check()


def test_the_workers_of_a_killed_sync_end_without_writing_more(home, check):
    sources = {str(path): 1 for path in home.path.glob(".codex/sessions/*/*/*/*.jsonl")}
    hold = "until [ -e released ]; do sleep 0.02; done"
    run = Run(home, "sync", plan=Plan(shell=hold, sources=sources))
    try:
        eventually(lambda: run.strikes, 60)
        workers = psutil.Process(run.process.pid).children()
        run.process.kill()
        eventually(lambda: all(map(has_ended, workers)))
    finally:
        (home.path / "released").touch()
    assert run.outlive().was_killed
