"""Installs each program into a virtual environment of its own, as a user would."""

import shutil
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

from .programs import BEACON, Program
from .workspace import ROOT, BenchError, progress


def install_beacon() -> None:
    """Install the working tree: not editable, and with its bytecode compiled."""
    progress("installing Beacon")
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    # setuptools packs whatever an earlier build left in build/, so it gets a clean copy.
    with tempfile.TemporaryDirectory() as copy:
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, copy)
        for folder in settings["tool"]["setuptools"]["package-dir"].values():
            bytecode = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / folder, Path(copy, folder), ignore=bytecode)
        _pip_install(BEACON, "--constraint", str(ROOT / "constraints.txt"), copy)


def install_peer(peer: Program) -> None:
    progress(f"installing {peer.requirement}")
    _pip_install(peer, peer.requirement)


def _pip_install(program: Program, *arguments: str) -> None:
    pip = program.environment / "bin" / "pip"
    if not pip.exists():
        venv.create(program.environment, with_pip=True, clear=True, symlinks=True)
    command = [str(pip), "install", "--quiet", "--compile", "--disable-pip-version-check"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"pip could not install {program.requirement}:\n{done.stderr[-2000:]}")
