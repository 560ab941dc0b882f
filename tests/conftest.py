"""Every test runs in a scratch home, with nothing in its environment that leads out of it."""

import gc
import os
import sys
from pathlib import Path

import pytest

from tests.support import forking
from tests.support.home import Home

KEPT_VARIABLES = ("PATH", "TMPDIR", "PYTEST_CURRENT_TEST")

# As in `cli/root.py`: imports make many objects and no garbage.
gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--no-fork", action="store_true", help="start each `beacon` as a new Python")


def pytest_configure(config):
    if config.getoption("--no-fork"):
        forking.enabled = False


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two to spare, for the time that tests wait for locks, deadlines and the disk."""
    return len(os.sched_getaffinity(0)) + 2 if sys.platform == "linux" else None


def pytest_collection_finish():
    gc.freeze()


def move_into(folder, monkeypatch):
    # An allow-list, so that a variable which a future runtime honours is unset as well.
    for name in set(os.environ) - set(KEPT_VARIABLES):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """For the fixtures of a module or a session, which are made before any test's home."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        move_into(tmp_path_factory.mktemp("shared-home"), monkeypatch)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    scratch = Home(tmp_path / "home")
    move_into(scratch.path, monkeypatch)
    monkeypatch.chdir(scratch.path)
    return scratch
