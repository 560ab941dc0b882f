"""What the project declares and holds. Run as a script, it pins each dependency to its floor."""

import re
import subprocess
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((PROJECT / "pyproject.toml").read_text())
PACKAGES = list(SETTINGS["tool"]["setuptools"]["package-dir"].values())
FLOORS = dict(
    re.fullmatch(r"([\w-]+)>=([\d.]+)(?:,<[\d.]+)?", requirement).groups()
    for requirement in SETTINGS["project"]["dependencies"]
    + SETTINGS["project"]["optional-dependencies"]["fleet"]
)


def project_files():
    """What git tracks, or will once it is added."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=PROJECT, text=True).split("\0")
    return [name for name in names if (PROJECT / name).is_file()]


if __name__ == "__main__":
    for name, version in FLOORS.items():
        print(f"{name}=={version}")
