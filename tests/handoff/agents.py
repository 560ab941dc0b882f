"""Stand-ins for the agents, on a PATH from which no real one can be reached."""

import os
import shutil

import pytest

from beacon.handoff.launch import binaries
from beacon.runtimes.launchers import LAUNCHERS

RECORDER = """printf '%s\\0' "${0##*/}" "$@" > "$HOME/called"
/usr/bin/env > "$HOME/environment"; pwd -P > "$HOME/directory"; exit ${AGENT_EXIT:-0}"""


def program(path, script=RECORDER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def called(home):
    path = home.path / "called"
    return path.read_text().split("\0")[:-1] if path.exists() else None


@pytest.fixture(autouse=True)
def agents(home, monkeypatch):
    """A subprocess still has the system folders, so remove a stand-in only in this process."""
    folder = home.path.parent / "agents"
    for launcher in LAUNCHERS:
        program(folder / launcher.binary)
    for tool in ("beacon", "git"):
        (folder / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(binaries, "_SYSTEM_FOLDERS", ())
    assert "SHELL" not in os.environ
    return folder
