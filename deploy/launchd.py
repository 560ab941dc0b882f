"""Writes, loads and unloads launchd agents in the user's login session."""

import os
import plistlib
import re
import time
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from ..core.fs.files import private_folder
from . import owned_files
from .command import Command
from .system import SystemProgram

_launchctl = SystemProgram(
    "launchctl", "Run this on macOS while logged in at its screen, or choose another scheduler."
)

# launchd gives a running job 20 seconds to stop before it kills it.
_UNLOAD_SECONDS = 25


def agent_path(label: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"


def agent_text(agent: Path, command: Command, **keys: object) -> str:
    """Return a property list that runs `command`. `keys` say when it runs."""
    text = plistlib.dumps(
        {
            "Label": agent.stem,
            "ProgramArguments": [command.program, *command.arguments],
            "EnvironmentVariables": dict(command.environment),
            "StandardErrorPath": str(log_path(agent)),
            "Umask": 0o077,
            **keys,
        }
    ).decode()
    return text.replace("<plist ", f"<!-- {owned_files.MARK} -->\n<plist ", 1)


def read_agent(agent: Path) -> tuple[Command, dict[str, Any]]:
    """Return the agent's command, and all the keys of its property list."""
    try:
        keys = plistlib.loads(agent.read_bytes())
        program, *arguments = keys["ProgramArguments"]
        environment = dict(keys.get("EnvironmentVariables", {}))
    except (ExpatError, ValueError, LookupError, TypeError) as error:
        raise owned_files.edited_error(agent) from error
    return Command(str(program), tuple(arguments), environment), keys


def is_loaded(agent: Path) -> bool:
    return _launchctl.succeeds("print", f"{_domain()}/{agent.stem}")


def is_running(agent: Path) -> bool:
    """Return whether the agent has a process. One that keeps failing is loaded, but has none."""
    if not _launchctl.exists():
        return False
    shown = _launchctl.attempt("print", f"{_domain()}/{agent.stem}").stdout
    # The first state is the job's own. Later ones belong to its parts.
    state = re.search(rb"^\s*state = (.*)$", shown, re.MULTILINE)
    return state is not None and state[1] == b"running"


def install(agent: Path, text: str, *, stays_running: bool = False) -> bool:
    """Write the agent and load it. Return False if it was already written and at work."""
    is_at_work = is_running if stays_running else is_loaded
    if owned_files.are_written({agent: text}) and is_at_work(agent):
        return False
    with owned_files.written({agent: text}):
        private_folder(log_path(agent).parent)
        _unload(agent)
        # launchd remembers a disabled label after its file is gone, and refuses to load it.
        _launchctl.run("enable", f"{_domain()}/{agent.stem}")
        _launchctl.run("bootstrap", _domain(), str(agent))
    return True


def uninstall(agent: Path) -> None:
    _unload(agent)
    agent.unlink()


def _unload(agent: Path) -> None:
    if not is_loaded(agent):
        return
    _launchctl.run("bootout", f"{_domain()}/{agent.stem}")
    # bootout can return while the job is still stopping, and bootstrap fails until it has.
    deadline = time.monotonic() + _UNLOAD_SECONDS
    while is_loaded(agent) and time.monotonic() < deadline:
        time.sleep(0.2)


def _domain() -> str:
    return f"gui/{os.getuid()}"


def log_path(agent: Path) -> Path:
    return Path.home() / "Library" / "Logs" / f"{agent.stem}.log"
