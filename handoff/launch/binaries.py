"""Finds an agent's program. Nothing is cached, since it may have been installed a moment ago."""

import os
import re
import subprocess
from collections.abc import Iterable
from glob import escape, glob
from typing import Literal, NamedTuple

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.folders import is_wsl
from ...runtimes.base.spec import Launcher

_USUAL_FOLDERS = (
    *(".local/bin", "bin", ".npm-global/bin", ".bun/bin", ".volta/bin", ".cargo/bin"),
    *(".local/share/pnpm", "Library/pnpm", ".nvm/versions/node/*/bin", ".asdf/shims"),
    *(".local/share/mise/shims", ".{binary}/bin", ".{binary}/local"),
)
_SYSTEM_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin")
_ON_WINDOWS = re.compile(r"^/mnt/[a-z]/|\.(exe|cmd)$")

BinaryState = Literal["found", "off_path", "shadowed", "windows_only", "missing"]


class Binary(NamedTuple):
    """The result of looking for an agent's program."""

    state: BinaryState
    path: str | None = None
    """The copy that Beacon starts."""
    other: str | None = None
    """A second copy, or the Windows one."""

    def remark(self, launcher: Launcher) -> str | None:
        """Return what the user should know about this result, or None if all is well."""
        install = f"Install it: {launcher.install}"
        if not launcher.install:
            install = f"Its home page says how to install it: {launcher.home_page}"
        return {
            "found": None,
            "off_path": f"{self.path} is not on PATH. Add its folder there to start it yourself.",
            "shadowed": f"{self.path} is used, but there is another copy at {self.other}.",
            "windows_only": f"only the Windows copy {self.other} was found, and WSL needs its own. "
            + install,
            "missing": f"{launcher.binary} is not on PATH, nor in the usual folders. {install}",
        }[self.state]

    def require_path(self, launcher: Launcher) -> str:
        """Return the path, or raise an error that says how to install the agent."""
        if not self.path:
            raise BeaconError(str(self.remark(launcher)))
        return self.path


class Finder:
    """Looks for programs. It asks the login shell at most once, and only if it has to."""

    def __init__(self, shell_seconds: float = 3) -> None:
        self._shell_seconds = shell_seconds
        self._login_folders: list[str] | None = None

    def find(self, launcher: Launcher) -> Binary:
        """Look on PATH, then on the login shell's PATH, then in the usual folders."""
        on_path = _copies(launcher, os.get_exec_path())
        windows = [path for path in on_path if _is_on_windows(path)]
        native = [path for path in on_path if path not in windows]
        if native:
            other = on_path[0] if on_path[0] in windows else next(iter(native[1:]), None)
            return Binary("shadowed" if other else "found", native[0], other)
        if self._login_folders is None:
            with log.timed("asking the login shell for its PATH"):
                self._login_folders = _login_path(self._shell_seconds)
        for path in _copies(launcher, [*self._login_folders, *_usual_folders(launcher)]):
            if not _is_on_windows(path):
                return Binary("off_path", path)
            windows.append(path)
        return Binary("windows_only", other=windows[0]) if windows else Binary("missing")


def every_copy(launcher: Launcher) -> list[str]:
    """Return each copy of the program that is on PATH or in the usual folders."""
    copies = _copies(launcher, [*os.get_exec_path(), *_usual_folders(launcher)])
    return [path for path in copies if not _is_on_windows(path)]


def _copies(launcher: Launcher, folders: Iterable[str]) -> list[str]:
    """Return the program's distinct copies in these folders.

    A relative folder is left out, since it would find whatever someone put in the project.
    """
    names = list(filter(None, (launcher.binary, launcher.other_binary)))
    names += [f"{launcher.binary}.exe", f"{launcher.binary}.cmd"] if is_wsl() else []
    found: dict[str, str] = {}
    for path in (os.path.join(folder, name) for folder in folders for name in names):
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _is_on_windows(path: str) -> bool:
    return is_wsl() and _ON_WINDOWS.search(path) is not None


def _usual_folders(launcher: Launcher) -> list[str]:
    home = escape(os.path.expanduser("~"))
    patterns = (f"{home}/{folder.format(binary=launcher.binary)}" for folder in _USUAL_FOLDERS)
    return [
        *(f for pattern in patterns for f in sorted(glob(pattern), reverse=True)),
        *_SYSTEM_FOLDERS,
    ]


def _login_path(seconds: float) -> list[str]:
    """Return the folders on the login shell's PATH, or none if it does not answer."""
    if not (shell := os.environ.get("SHELL")):
        return []
    try:
        # `env` prints PATH alike in every shell, and after whatever the profile prints.
        shown = subprocess.run(
            [shell, "-l", "-c", "/usr/bin/env"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            start_new_session=True,
        ).stdout
    except subprocess.TimeoutExpired as late:
        # Something that the profile left running may hold the pipe open after the answer.
        shown = late.stdout or b""
    except OSError as error:
        log.failure("cannot ask the login shell for its PATH", error)
        return []
    paths = re.findall(r"^PATH=(.*)$", os.fsdecode(shown), re.MULTILINE)
    return paths[-1].split(os.pathsep) if paths else []
