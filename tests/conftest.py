"""Every test runs in a scratch home, with nothing in its environment that leads out of it."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.home import Home

KEPT_VARIABLES = ("PATH", "TMPDIR", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    # An allow-list, so that a variable which a future runtime honours is unset as well.
    for name in set(os.environ) - set(KEPT_VARIABLES):
        monkeypatch.delenv(name)
    scratch = Home(tmp_path / "home")
    monkeypatch.setenv("HOME", str(scratch.path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(scratch.path)
    return scratch
