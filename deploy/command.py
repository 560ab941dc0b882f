"""Builds `beacon` commands that still work when a scheduler runs them with a bare environment."""

import os
import pwd
import re
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.files import expanded
from ..core.fs.layout import beacon_home, store_path
from ..runtimes.environment import PATH_VARIABLES
from ..store.database import attachable
from .variables import variables_to_record


@dataclass(frozen=True)
class Command:
    """A program, its arguments, and the variables that it needs."""

    program: str
    arguments: tuple[str, ...]
    environment: Mapping[str, str]

    def program_exists(self) -> bool:
        return is_executable(self.program)


def beacon_command(*arguments: str) -> Command:
    """Return `beacon ARGUMENTS`, pinned to the program and the folders that are in use now."""
    environment = {
        name: str(expanded(value).absolute())
        for name in PATH_VARIABLES
        if (value := os.environ.get(name))
    }
    if Path.home() != _account_home():
        environment = {"HOME": str(Path.home().absolute()), **environment}
    return _require_recordable(Command(_find_program("beacon"), arguments, environment))


def sending_command(*arguments: str) -> Command:
    """Return a `beacon` command that also has the variables which forwarding and alerts use."""
    command = beacon_command(*arguments)
    environment = {**command.environment, **variables_to_record()}
    return _require_recordable(replace(command, environment=environment))


def hook_command(runtime_name: str, *words: str) -> Command:
    """Return `beacon-hook RUNTIME`, which needs to know no folder but Beacon's own."""
    environment = {"BEACON_HOME": str(beacon_home())} if os.environ.get("BEACON_HOME") else {}
    return _require_recordable(
        Command(_find_program("beacon-hook"), (runtime_name, *words), environment)
    )


def _require_recordable(command: Command) -> Command:
    """Return the command, or raise if it could not be written to a settings file and run."""
    for name, path in {"the program's path": command.program, **command.environment}.items():
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path):
            raise BeaconError(
                f"cannot record {name}, {path!r}: it holds a newline, a control character or "
                "bytes that are not UTF-8. Rename the folder, or use a symbolic link to it."
            )
    # A bad store path is refused now, while someone can read why, and not at each unattended run.
    attachable(store_path())
    return command


def _find_program(name: str) -> str:
    """Return the path of one of Beacon's programs, preferably beside the one that is running."""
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
    """Return the HOME that a scheduler gives its jobs."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return None


def is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
