import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.history import write_history

THEIRS = (
    b"MAILTO=me@example.test\r\n\n# caf\xe9, in Latin-1\x0c\n"
    b"0 3 * * *   /opt/beacon sync  \n"
    b"# */5 * * * * /old/beacon sync # beacon-sync v1\n"
)

# What each family of crons does to a command before the shell gets it.
CRONS = {
    "vixie": lambda text: re.sub(r"\\([%\\])|%.*", r"\1", text),
    "cronie": lambda text: re.sub(r"\\(%)|(\\.)|%.*", r"\1\2", text),
    "busybox": lambda text: text,
}


@pytest.fixture
def install(schedule):
    return lambda *args, **options: schedule("install", "--scheduler", "cron", *args, **options)


def run_as_cron(machine, home, cron="vixie"):
    [line] = machine.crontab.read_text().splitlines()
    return subprocess.run(
        ["/bin/sh", "-c", CRONS[cron](line.split(" ", 5)[5])],
        env={"HOME": str(home.path), "PATH": str(machine.state), "SHELL": "/bin/sh"},
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_other_lines_are_kept_byte_for_byte(install, schedule, machine):
    machine.crontab.write_bytes(THEIRS)
    line = install("--print").stdout.encode()
    install()
    assert machine.crontab.read_bytes() == THEIRS + line

    machine.crontab.write_bytes(THEIRS + line + b"@reboot later\n")
    install("--every", "10m")
    changed = line.replace(b"*/5", b"*/10")
    assert machine.crontab.read_bytes() == THEIRS + changed + b"@reboot later\n"

    schedule("uninstall")
    assert machine.crontab.read_bytes() == THEIRS + b"@reboot later\n"


def test_a_last_line_without_a_newline_is_not_run_into(install, machine):
    machine.crontab.write_bytes(b"@reboot theirs")
    install()
    assert machine.crontab.read_bytes().startswith(b"@reboot theirs\n*/5 ")


@pytest.mark.parametrize("error", ["crontabs/me: Permission denied", ""])
def test_a_crontab_that_cannot_be_read_is_never_written(install, schedule, machine, error):
    machine.crontab.write_bytes(THEIRS)
    machine.fail("crontab", "-l", error)
    for done in (install(code=1), schedule("uninstall", code=1)):
        assert f"`crontab -l` failed: {error or 'exit code 1'}" in done.stderr
    assert machine.changes() == []


def test_a_crontab_that_is_rejected_is_reported(install, machine):
    machine.fail("crontab", "-", "command too long")
    assert "command too long" in install(code=1).stderr


@pytest.mark.parametrize(
    ("every", "times"),
    [("60s", "* * * * *"), ("20m", "*/20 * * * *"), ("6h", "0 */6 * * *"), ("1d", "0 0 * * *")],
)
def test_an_interval_becomes_crons_times(install, every, times):
    assert install("--every", every, "--print").stdout.startswith(f"{times} HOME=")


@pytest.mark.parametrize("every", ["30s", "7m", "90m", "5h", "2d"])
def test_an_interval_that_cron_cannot_keep_is_refused_with_those_it_can(install, machine, every):
    error = install("--every", every, code=1).stderr
    assert f"every {every}." in error
    assert "1m, 2m, 3m, 4m, 5m, 6m, 10m, 12m, 15m, 20m, 30m, 1h, 2h" in error
    assert machine.changes() == []


def test_a_line_whose_times_were_edited_is_still_ours(install, schedule, installed, machine):
    install()
    machine.crontab.write_text(machine.crontab.read_text().replace("*/5 * * * *", "@hourly"))
    assert installed()[0]["every_seconds"] is None
    schedule("uninstall")
    assert machine.crontab.read_text() == ""


@pytest.mark.parametrize("cron", CRONS)
def test_awkward_paths_reach_the_program_under_every_cron(install, machine, home, awkward, cron):
    install(env={"CODEX_HOME": str(awkward), **machine.move_beacon(awkward)})
    program = awkward / "beacon"
    program.unlink()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$0" "$@" "$CODEX_HOME"\n')
    program.chmod(0o755)
    told = run_as_cron(machine, home, cron).stdout.splitlines()
    assert told == [str(program), "sync", str(awkward)]


def test_the_installed_line_syncs_moved_folders_in_silence(
    install, installed, machine, home, awkward
):
    truth = write_history(awkward, megabytes=1)
    # Less awkward than the rest, as DuckDB cannot open a path with a backslash.
    store = {"BEACON_HOME": str(home.path / "it's 50% $HOME")}
    moved = {"CODEX_HOME": str(awkward / ".codex"), "CLAUDE_CONFIG_DIR": str(awkward / ".claude")}
    install(env=store | moved)
    assert set(installed()[0]["last_synced"].values()) == {None}

    done = run_as_cron(machine, home)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    sessions = home.run("query", "select count(*) from sessions", "--format", "csv", env=store)
    assert int(sessions.stdout.split()[-1]) == truth["totals"]["sessions"]
    # This shell has no BEACON_HOME: the time comes from the folder that the job uses.
    synced = datetime.fromisoformat(installed()[0]["last_synced"]["codex_cli"])
    assert abs(datetime.now(UTC) - synced) < timedelta(minutes=5)
