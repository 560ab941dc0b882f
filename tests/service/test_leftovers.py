"""What a killed process had half written may hold text, so it does not stay."""

import os
import subprocess
from pathlib import Path

from beacon.core.fs.layout import spool_folder
from beacon.service import run_round
from tests.faults.plans import Plan, Run
from tests.support.claude import ClaudeSession


def test_a_round_removes_what_dead_processes_left_and_spares_the_living(home):
    home.configure(
        '[[forward]]\ntype = "parquet"\nlocation = "~/lake"\n'
        '[[alerts.sinks]]\ntype = "file"\npath = "alerts.jsonl"\n'
    )
    session = ClaudeSession(home).prompt("1").save()
    run_round(forward_wait=60)
    with subprocess.Popen(["true"]) as dead:
        pass
    folders = [home.beacon_folder / "state"]
    folders += [*home.beacon_folder.glob("outbox/*"), *home.path.glob("lake/v1/events/*/*")]
    left = [home.write(folder / f".half.{dead.pid}.tmp", "text") for folder in folders]
    left.append(home.write(folders[0] / f"spill-{dead.pid}/block", "text"))
    (progress,) = home.beacon_folder.glob("state/forward/*.json")
    left.append(home.write(progress.with_name(f".{progress.name}.{dead.pid}.tmp"), "{"))
    in_use = home.write(folders[0] / f".half.{os.getpid()}.tmp", "text")
    session.prompt("2").save()
    run_round(forward_wait=60)
    assert [path.exists() for path in [*left, in_use]] == [False] * 5 + [True]


def test_the_half_written_payload_of_a_killed_hook_goes_with_the_next_round(home):
    folder = Path(spool_folder())
    folder.mkdir(parents=True)
    folder.with_name("state").mkdir()
    hook = Run(home, "claude", plan=Plan(step=3), program="beacon-hook", stdin=subprocess.PIPE)
    assert hook.finish("not redacted").was_killed
    assert len(list(folder.iterdir())) == 1
    run_round()
    assert list(folder.iterdir()) == []
