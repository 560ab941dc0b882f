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
from ..core.fs.files import expanded
from ..core.fs.layout import beacon_home, store_path
from ..runtimes.environment import PATH_VARIABLES
from ..store.database import attachable


@dataclass(frozen=True)
class Command:
    program: str
    arguments: tuple[str, ...]
    environment: Mapping[str, str]

    def program_exists(self) -> bool:
        return is_executable(self.program)


def beacon_command(*arguments: str) -> Command:
    """`beacon ARGUMENTS`, tied to the program and the folders that are in use now."""
    environment = {
        name: str(expanded(value).absolute())
        for name in PATH_VARIABLES
        if (value := os.environ.get(name))
    }
    if Path.home() != _account_home():
        environment = {"HOME": str(Path.home().absolute()), **environment}
    return _recordable(Command(_program("beacon"), arguments, environment))


def hook_command(runtime_name: str, *words: str) -> Command:
    """`beacon-hook RUNTIME`, which needs to know of no folder but Beacon's own."""
    environment = {"BEACON_HOME": str(beacon_home())} if os.environ.get("BEACON_HOME") else {}
    return _recordable(Command(_program("beacon-hook"), (runtime_name, *words), environment))


def _recordable(command: Command) -> Command:
    for name, path in {"the program's path": command.program, **command.environment}.items():
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path):
            raise BeaconError(
                f"cannot record {name}, {path!r}: it holds a newline, a control character or "
                "bytes that are not UTF-8. Rename the folder, or use a symbolic link to it."
            )
    # Refused now, while someone is there to read why, and not at each unattended run.
    attachable(store_path())
    return command


def _program(name: str) -> str:
    # A symbolic link is kept: installers move its target at each upgrade.
    beside = [os.path.dirname(sys.argv[0])] if os.path.basename(sys.argv[0]) == "beacon" else []
    for folder in (*beside, sysconfig.get_path("scripts")):
        if is_executable(path := os.path.join(folder, name)):
            return os.path.abspath(path)
    raise BeaconError(
        f"cannot find the `{name}` program to record. Install Beacon with pip or pipx, "
        "then run this through its `beacon` command."
    )


def _account_home() -> Path | None:
    """The HOME that a scheduler gives its jobs."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return None


def is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
