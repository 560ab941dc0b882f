"""Beacon as users get it: built from a copy of the project that is deleted before anything runs."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.package.project import PROJECT, project_files

# pip needs this machine's settings and cache, so they are taken before the tests empty them.
MACHINE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
INSTALL_METHODS = ("wheel", "git")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], env=MACHINE, check=True)


def commit_a_copy(copy, names):
    for name in names:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "A copy"]):
        subprocess.run([*git, *step], check=True)


def install(venv, requirement):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pins = PROJECT / "constraints.txt"
    pip("--python", venv / "bin/python", "install", "--no-compile", "-c", pins, requirement)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The wheel, the files that it was made from, and a folder with a venv for each install."""
    folder = tmp_path_factory.mktemp("built")
    copy, files = folder / "copy", project_files()
    commit_a_copy(copy, files)
    with ThreadPoolExecutor() as pool:
        from_git = pool.submit(install, folder / "git", f"git+{copy.as_uri()}")
        pip("wheel", "--no-deps", "--wheel-dir", folder, copy)
        (wheel,) = folder.glob("*.whl")
        install(folder / "wheel", wheel)
        from_git.result()
    shutil.rmtree(copy)
    return SimpleNamespace(wheel=wheel, folder=folder, files=files)


@pytest.fixture(params=INSTALL_METHODS)
def venv(request, built, home, monkeypatch):
    """Its programs are all that is on PATH, and the working directory is empty."""
    monkeypatch.setenv("PATH", str(built.folder / request.param / "bin"))
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    return built.folder / request.param
