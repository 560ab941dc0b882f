"""Pinned npm packages, each in a folder of its own under `.live/`."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

INSTALL_ROOT = Path(__file__).resolve().parents[3] / ".live"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    command: str

    @property
    def folder(self):
        return INSTALL_ROOT / f"{self.command}-{self.version}"

    @property
    def executable(self):
        return self.folder / "node_modules/.bin" / self.command

    def install_if_missing(self):
        # npm links the executable before its install scripts run, so that proves nothing.
        finished = self.folder / "installed"
        if not finished.exists():
            options = ["--prefix", self.folder, "--no-audit", "--no-fund", "--no-package-lock"]
            subprocess.run(["npm", "install", *options, f"{self.name}@{self.version}"], check=True)
            finished.touch()
