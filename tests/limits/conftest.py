import os
import shlex
import shutil
import sys

import pytest

from tests.handoff.agents import program

KIBIBYTES = 10**9 // 1024


@pytest.fixture
def cpu_seconds():
    return 10


@pytest.fixture
def capped(home, tmp_path, monkeypatch, cpu_seconds):
    """From here on `beacon` has 1 GB of addresses, and the system ends a run that is not quick."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces `ulimit -v`")
    for name in ("beacon", "beacon-hook"):
        limits = f"ulimit -v {KIBIBYTES} && ulimit -t {cpu_seconds} && ulimit -c 0"
        program(
            tmp_path / "capped" / name, f'{limits} && exec {shlex.quote(shutil.which(name))} "$@"'
        )
    monkeypatch.setenv("PATH", f"{tmp_path / 'capped'}{os.pathsep}{os.environ['PATH']}")
    return home
