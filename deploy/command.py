"""A `beacon` command that means the same when a scheduler runs it with a bare environment."""

import os
import pwd
import re
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import BeaconError
from ..core.runtimes import ROOT_VARIABLES

PATH_VARIABLES = ("BEACON_HOME", *ROOT_VARIABLES)


@dataclass(frozen=True)
class Command:
    program: str
    arguments: tuple[str, ...]
    environment: Mapping[str, str]

    def program_exists(self) -> bool:
        return _is_executable(self.program)


def beacon_command(*arguments: str) -> Command:
    """`beacon ARGUMENTS`, tied to the program and the folders that are in use now."""
    environment = {
        name: str(Path(value).expanduser().absolute())
        for name in PATH_VARIABLES
        if (value := os.environ.get(name))
    }
    if Path.home() != _account_home():
        environment = {"HOME": str(Path.home().absolute()), **environment}
    program = _program()
    for name, path in {"the program's path": program, **environment}.items():
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path):
            raise BeaconError(
                f"cannot record {name}, {path!r}: it holds a newline, a control character or "
                "bytes that are not UTF-8. Rename the folder, or use a symbolic link to it."
            )
    return Command(program, arguments, environment)


def _program() -> str:
    # A symbolic link is kept: installers move its target at each upgrade.
    for path in (sys.argv[0], os.path.join(sysconfig.get_path("scripts"), "beacon")):
        if os.path.basename(path) == "beacon" and _is_executable(path):
            return os.path.abspath(path)
    raise BeaconError(
        "cannot find the `beacon` program to record. Install Beacon with pip or pipx, "
        "then run this through its `beacon` command."
    )


def _account_home() -> Path | None:
    """The HOME that a scheduler gives its jobs."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return None


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
