import plistlib
import shutil
import subprocess

import pytest

SERVICE = ".config/systemd/user/beacon-sync.service"
TIMER = ".config/systemd/user/beacon-sync.timer"
AGENT = "Library/LaunchAgents/local.beacon-sync.plist"

# It only reads the files that it is given. Looked up before the stand-ins take over PATH.
ANALYZE = shutil.which("systemd-analyze")

each_scheduler = pytest.mark.parametrize(
    ("scheduler", "file"), [("systemd", SERVICE), ("launchd", AGENT)]
)


def test_a_timer_is_written_started_and_enabled(home, schedule, machine):
    schedule("install", "--scheduler", "systemd", "--every", "90s")
    assert f"ExecStart={machine.beacon} sync\n" in (home.path / SERVICE).read_text()
    assert "OnUnitActiveSec=90s\n" in (home.path / TIMER).read_text()
    assert machine.changes() == [
        "systemctl daemon-reload",
        "systemctl restart beacon-sync.timer",
        "systemctl enable beacon-sync.timer",
    ]


def test_units_go_where_xdg_config_home_says(home, schedule):
    moved = {"XDG_CONFIG_HOME": str(home.path / "xdg")}
    printed = schedule("install", "--scheduler", "systemd", "--print", env=moved).stdout
    assert f"# {home.path}/xdg/systemd/user/beacon-sync.timer\n" in printed


def test_a_unit_escapes_what_systemd_would_expand(schedule, machine, tmp_path):
    env = {"CODEX_HOME": r'/a "b" 5%h $c\d', **machine.move_beacon(tmp_path / "$x 5%h")}
    lines = schedule("install", "--scheduler", "systemd", "--print", env=env).stdout.splitlines()
    assert r'Environment="CODEX_HOME=/a \"b\" 5%%h $c\\d"' in lines
    shell = r'/bin/sh -c "exec \"$$0\" \"$$@\""'
    assert f'ExecStart={shell} "{tmp_path}/$$x 5%%h/beacon" sync' in lines


@pytest.mark.skipif(ANALYZE is None, reason="systemd-analyze is not installed")
@pytest.mark.parametrize("quotes", [True, False])
def test_systemd_finds_no_fault_in_the_units(home, schedule, machine, awkward, tmp_path, quotes):
    folder = awkward if quotes else tmp_path / "a space and 50%h"
    env = {"CODEX_HOME": str(awkward), **machine.move_beacon(folder)}
    schedule("install", "--scheduler", "systemd", env=env)
    done = subprocess.run(
        [ANALYZE, "verify", "--user", "--man=no", home.path / SERVICE, home.path / TIMER],
        env=home.environment(XDG_RUNTIME_DIR=str(tmp_path)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "beacon-sync" not in done.stderr


def test_an_agent_is_written_as_printed_and_loaded(home, schedule, machine):
    printed = schedule("install", "--scheduler", "launchd", "--print").stdout
    schedule("install", "--scheduler", "launchd")
    assert (home.path / AGENT).read_text() == printed
    agent = plistlib.loads(printed.encode())
    assert agent["ProgramArguments"] == [str(machine.beacon), "sync"]
    assert (agent["StartInterval"], agent["RunAtLoad"]) == (300, True)
    assert machine.running() == [agent["Label"]]


@each_scheduler
def test_someone_elses_file_is_neither_replaced_nor_removed(home, schedule, scheduler, file):
    theirs = home.write(file, "my own\n")
    assert str(theirs) in schedule("install", "--scheduler", scheduler, code=1).stderr
    schedule("uninstall")
    assert theirs.read_text() == "my own\n"


@each_scheduler
def test_a_failed_install_leaves_the_files_as_they_were(home, schedule, machine, scheduler, file):
    schedule("install", "--scheduler", scheduler)
    before = {path: path.read_bytes() for path in (home.path / file).parent.iterdir()}
    machine.fail("systemctl", "daemon-reload", "no user session")
    machine.fail("launchctl", "bootstrap", "no user session")
    for change in (["--every", "1h"], ["--harness", "codex"]):
        done = schedule("install", "--scheduler", scheduler, *change, code=1)
        assert "no user session" in done.stderr
    assert {path: path.read_bytes() for path in (home.path / file).parent.iterdir()} == before


@each_scheduler
def test_a_damaged_file_is_named_and_installing_mends_it(home, schedule, scheduler, file):
    schedule("install", "--scheduler", scheduler)
    path = home.path / file
    whole = path.read_text()
    path.write_text(whole[: whole.index("this file.") + 20])
    assert str(path) in schedule("status", code=1).stderr
    schedule("install", "--scheduler", scheduler)
    assert path.read_text() == whole


@pytest.mark.parametrize("scheduler", ["systemd", "launchd"])
def test_a_stopped_job_shows_in_status_and_installing_starts_it(home, schedule, machine, scheduler):
    schedule("install", "--scheduler", scheduler)
    [name] = machine.running()
    (machine.state / f"active-{name}").unlink()
    assert f"{scheduler} is not running it" in schedule("status").stdout
    assert f"warn  schedule (all): {scheduler} is not running it" in home.run("doctor").stdout
    schedule("install")
    assert machine.running() == [name]


def test_a_label_that_was_disabled_is_enabled_and_loaded(schedule, machine):
    (machine.state / "disabled-local.beacon-sync").touch()
    schedule("install", "--scheduler", "launchd")
    assert machine.running() == ["local.beacon-sync"]


def test_without_a_process_the_service_is_broken_and_a_scheduled_job_is_not(
    home, schedule, machine
):
    schedule("install", "--scheduler", "launchd")
    home.run("endpoint", "install", "--harness", "gemini", "--service", "launchd")
    for label in machine.running():
        (machine.state / f"exited-{label}").touch()
    said = home.run("doctor", code=1).stdout
    assert said.count("launchd is not running it") == said.count("fail  service") == 1
    assert "started the launchd service" in home.run("doctor", "--fix").stdout
