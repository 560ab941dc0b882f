"""A machine whose PATH holds `beacon` and stand-ins only, so no real scheduler can be reached."""

import shlex
import shutil
from pathlib import Path

import pytest

STAND_IN = Path(__file__).with_name("stand_in.sh")


class Machine:
    def __init__(self, folder):
        self.bin, self.state = folder / "bin", folder / "state"
        self.crontab = self.state / "crontab"
        self.beacon = self.bin / "beacon"
        self.bin.mkdir(parents=True)
        self.state.mkdir()
        self.beacon.symlink_to(shutil.which("beacon"))
        for name in ("crontab", "systemctl", "launchctl"):
            words = shlex.join(["/bin/sh", str(STAND_IN), str(self.state), name])
            (self.bin / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
            (self.bin / name).chmod(0o755)

    def fail(self, program, verb, message):
        (self.state / f"fail-{program}-{verb}").write_text(message)

    def running(self):
        return sorted(path.name.removeprefix("active-") for path in self.state.glob("active-*"))

    def changes(self):
        """The calls so far that would have changed a real scheduler."""
        calls = self.state / "calls"
        looks = ("-l", "is-active", "is-enabled", "show-environment", "print")
        lines = calls.read_text().splitlines() if calls.exists() else []
        return [line for line in lines if line.split()[1] not in looks]

    def move_beacon(self, folder):
        """Make `folder` hold the `beacon` that is run; returns the environment for that."""
        folder.mkdir(parents=True)
        (folder / "beacon").symlink_to(self.beacon.resolve())
        return {"PATH": f"{folder}:{self.bin}"}


@pytest.fixture(autouse=True)
def machine(home, tmp_path, monkeypatch):
    made = Machine(tmp_path / "machine")
    monkeypatch.setenv("PATH", str(made.bin))
    return made


@pytest.fixture
def schedule(home):
    return lambda *args, **options: home.run("endpoint", "schedule", *args, **options)


@pytest.fixture
def installed(home):
    return lambda *args, **options: home.json("endpoint", "schedule", "status", *args, **options)[
        "schedules"
    ]


@pytest.fixture
def awkward(tmp_path):
    """A folder name with everything that cron, a shell, systemd or XML gives a meaning to."""
    return tmp_path / r"""it's "50%h" of $HOME `x` a\b c\\d e\%f g=h #<&> é"""


@pytest.fixture
def awkward_home(awkward):
    """As much of that as a store's path may hold."""
    return str(awkward).replace("\\", "")
