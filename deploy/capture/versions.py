"""Finds the version of the oldest copy of an agent, since all its copies read the same settings."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from ...core import log
from ...handoff.launch.binaries import every_copy
from ...runtimes.base.settings import HookHistory, Version
from ...runtimes.base.spec import Runtime

_TIMEOUT_SECONDS = 20
_EDITOR_FOLDERS = (".vscode", ".vscode-insiders", ".vscode-server", ".cursor", ".cursor-server")
_VERSION = r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})"


class Copy(NamedTuple):
    """One installed copy of an agent. Its path is None if no copy was found."""

    path: str | None
    version: Version | None

    def described(self, title: str) -> str:
        if self.version:
            return f"{title} {'.'.join(map(str, self.version))} at {self.path}"
        if self.path:
            return f"{title} at {self.path}, which does not say its version"
        return f"{title}, whose program was not found"


def oldest_copy(runtime: Runtime, history: HookHistory) -> Copy:
    """Return the copy that knows the fewest events. One with no version counts as old."""
    programs = every_copy(runtime.launcher) if runtime.launcher else []
    copies = [Copy(path, _version_of(path)) for path in programs] + _in_editors(history.extension)
    return min(copies, key=lambda copy: copy.version or history.assumed, default=Copy(None, None))


def _version_of(program: str) -> Version | None:
    log.debug("asking %s for its version", program)
    try:
        said = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError) as error:
        log.failure(f"{program} did not say its version", error)
        return None
    # A wrapper may print a version of its own too, and taking the lower one does no harm.
    return min(_versions(f"^{_VERSION}", said), default=None)


def _in_editors(extension: str) -> list[Copy]:
    """Return each editor's newest copy. It keeps the earlier ones for a while, but runs none."""
    copies: list[Copy] = []
    for editor in _EDITOR_FOLDERS:
        folders = (Path.home() / editor / "extensions").glob(f"{extension}-*")
        found = [(v, str(each)) for each in folders for v in _versions(_VERSION, each.name)]
        if found:
            version, folder = max(found)
            copies.append(Copy(folder, version))
    return copies


def _versions(pattern: str, text: str) -> list[Version]:
    return [(int(a), int(b), int(c)) for a, b, c in re.findall(pattern, text, re.MULTILINE)]
