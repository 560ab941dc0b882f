"""What holds under every scheduler."""

import shutil
import sys

import pytest

each_scheduler = pytest.mark.parametrize("scheduler", ["cron", "systemd", "launchd"])
on_linux = pytest.mark.skipif(sys.platform == "darwin", reason="macOS always has launchd")


def files_in(home):
    return [path for path in home.path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("program", ["crontab", "systemctl", "launchctl"])
def test_no_real_scheduler_is_within_reach(machine, program):
    (machine.bin / program).unlink()
    assert shutil.which(program) is None


@each_scheduler
def test_installing_twice_changes_nothing_the_second_time(schedule, machine, scheduler):
    assert "Scheduled" in schedule("install", "--scheduler", scheduler).stdout
    first = machine.changes()
    assert "Already scheduled" in schedule("install", "--scheduler", scheduler).stdout
    assert machine.changes() == first != []


@each_scheduler
def test_a_new_interval_replaces_the_old_under_the_same_scheduler(schedule, installed, scheduler):
    schedule("install", "--scheduler", scheduler)
    schedule("install", "--every", "2h")
    [job] = installed()
    assert (job["scheduler"], job["every_seconds"], job["active"]) == (scheduler, 7200, True)


@each_scheduler
def test_schedules_of_runtimes_come_and_go_apart(home, schedule, installed, machine, scheduler):
    for only in ([], ["--harness", "claude_code"], ["--harness", "codex"]):
        schedule("install", "--scheduler", scheduler, *only)
    assert {job["harness"]: job["arguments"] for job in installed()} == {
        None: ["sync"],
        "claude_code": ["endpoint", "claude", "sync"],
        "codex_cli": ["endpoint", "codex", "sync"],
    }
    schedule("uninstall", "--harness", "claude")
    assert [job["harness"] for job in installed()] == [None, "codex_cli"]
    schedule("uninstall")
    assert installed() == machine.running() == files_in(home) == []
    assert "No schedule" in schedule("uninstall").stdout


@each_scheduler
def test_print_changes_nothing(home, schedule, installed, machine, scheduler):
    assert str(machine.beacon) in schedule("install", "--scheduler", scheduler, "--print").stdout
    assert machine.changes() == list(home.path.iterdir()) == []
    schedule("install", "--scheduler", scheduler)
    assert "Would remove" in schedule("uninstall", "--print").stdout
    assert len(installed()) == 1


@each_scheduler
def test_the_program_and_moved_folders_are_recorded_whole_and_absolute(
    home, schedule, installed, machine, awkward, awkward_home, scheduler
):
    moved = {"BEACON_HOME": awkward_home, "CODEX_HOME": "codex", "CLAUDE_CONFIG_DIR": "~/c"}
    moved["QWEN_HOME"] = str(awkward)
    others = {"OPENAI_API_KEY": "not for the scheduler", **machine.move_beacon(awkward)}
    schedule("install", "--scheduler", scheduler, env=moved | others)
    [job] = installed()
    assert (job["program"], job["program_exists"]) == (str(awkward / "beacon"), True)
    assert job["environment"] == {
        "HOME": str(home.path),
        "BEACON_HOME": awkward_home,
        "QWEN_HOME": str(awkward),
        "CODEX_HOME": str(home.path / "codex"),
        "CLAUDE_CONFIG_DIR": str(home.path / "c"),
    }


@each_scheduler
def test_a_path_with_a_newline_is_refused(home, schedule, machine, scheduler):
    done = schedule("install", "--scheduler", scheduler, env={"CODEX_HOME": "/a\nb"}, code=1)
    assert "CODEX_HOME" in done.stderr
    assert "newline" in done.stderr
    assert machine.changes() == files_in(home) == []


@pytest.mark.parametrize(
    ("command", "name"),
    [("schedule install", "why?"), ("install", "a\\b"), ("hooks install --harness claude", "why?")],
)
def test_nothing_is_installed_for_a_folder_that_the_store_refuses(home, machine, command, name):
    moved = {"BEACON_HOME": str(home.path / name)}
    done = home.run("endpoint", *command.split(), env=moved, code=1)
    assert "Set BEACON_HOME to another folder" in done.stderr
    assert machine.changes() == files_in(home) == []


def test_status_says_when_the_program_is_gone(schedule, installed, machine, tmp_path):
    schedule("install", env=machine.move_beacon(tmp_path / "old"))
    assert "no longer exists" not in schedule("status").stdout
    shutil.rmtree(tmp_path / "old")
    assert "no longer exists" in schedule("status").stdout
    assert installed()[0]["program_exists"] is False


@pytest.mark.parametrize("every", ["0s", "1s", "10.5s", "8d", "soon"])
def test_an_interval_that_makes_no_sense_is_refused(schedule, machine, every):
    assert "Give" in schedule("install", "--every", every, code=1).stderr
    assert machine.changes() == []


def test_an_unknown_runtime_is_refused_with_the_known_ones(schedule):
    assert "claude, codex" in schedule("install", "--harness", "clippy", code=1).stderr


def test_a_job_that_two_schedulers_run_is_pointed_out(schedule):
    schedule("install", "--scheduler", "cron")
    assert "cron runs this sync too" in schedule("install", "--scheduler", "systemd").stderr


def test_one_schedulers_fault_does_not_hide_anothers_jobs(schedule, installed, machine):
    machine.fail("crontab", "-l", "You are not allowed to use this program")
    schedule("install", "--scheduler", "systemd")
    assert [job["scheduler"] for job in installed(code=1)] == ["systemd"]
    assert schedule("uninstall", code=1).stderr.count("not allowed") == 1
    assert machine.running() == []


@on_linux
def test_linux_takes_cron_and_failing_that_systemd(schedule, machine):
    assert schedule("install", "--print").stdout.startswith("*/5 ")
    (machine.bin / "crontab").unlink()
    assert "with systemd" in schedule("install").stdout


@on_linux
def test_a_machine_with_no_scheduler_gets_an_error_and_can_still_print(schedule, machine):
    (machine.bin / "crontab").unlink()
    machine.fail("systemctl", "show-environment", "Failed to connect to bus")
    assert "cron is installed" in schedule("install", code=1).stderr
    assert schedule("install", "--print").stdout.startswith("*/5 ")
