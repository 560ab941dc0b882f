"""Installs a plugin that has several files, in a folder of its own among the agent's plugins."""

import json
import re
from pathlib import Path

from ...runtimes.base.settings import Kind, PluginFolder
from .. import owned_files
from ..command import beacon_command, is_executable
from .piece import CheckResult, Place
from .plan import FileChanges

_COMMAND_FILE = "hooks/command.ts"
_PROGRAM = re.compile(rb'program: string = (".*")\n')


class PluginFolderInstaller(PluginFolder):
    """Adds, removes and checks the plugin's folder."""

    @property
    def kind(self) -> Kind:
        return "auto_handoff"

    def add(self, plan: FileChanges, place: Place) -> None:
        folder = place.folder / self.file
        if folder.is_dir() and any(folder.iterdir()) and not self._is_ours(plan, place):
            raise owned_files.not_ours_error(folder)
        self.remove(plan, place)
        for name, content in self._files().items():
            plan.write(folder / name, content)
        if why := self._why_not_loaded(plan, place):
            plan.notes.append(why)

    def remove(self, plan: FileChanges, place: Place) -> None:
        # The installed files are listed, not the template's, since another version of Beacon may
        # have had other modules.
        folder = place.folder / self.file
        for name in _names_in(folder) if self._is_ours(plan, place) else ():
            plan.write(folder / name, None)

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        if not self._is_ours(plan, place):
            return "absent", None
        folder = place.folder / self.file
        quoted = _PROGRAM.search(plan.read(folder / _COMMAND_FILE) or b"")
        if not quoted or not is_executable(json.loads(quoted[1])):
            return "broken", "the `beacon` program that it names no longer exists"
        for name in set(self._names()) - {_COMMAND_FILE}:
            if plan.read(folder / name) != (self.template / name).read_bytes():
                return "broken", f"{name} is not from this version of Beacon"
        return "installed", self._why_not_loaded(plan, place)

    def _why_not_loaded(self, plan: FileChanges, place: Place) -> str | None:
        copy = plan.oldest_copy(place.runtime, self.history)
        if copy.version and copy.version < self.loads_from:
            name = copy.described(place.runtime.title)
            return f"{name} may be too old to load the automatic handoff. Upgrade it."
        return None

    def _is_ours(self, plan: FileChanges, place: Place) -> bool:
        return owned_files.is_marked(plan.read(place.folder / self.file / _COMMAND_FILE) or b"")

    def _names(self) -> list[str]:
        return _names_in(self.template)

    def _files(self) -> dict[str, bytes]:
        """Return each file's content, with one more that says how to run `beacon`."""
        files = {name: (self.template / name).read_bytes() for name in self._names()}
        command = beacon_command()
        files[_COMMAND_FILE] = (
            f"// {owned_files.MARK}\n"
            f"export const program: string = {json.dumps(command.program)}\n"
            f"export const variables: Record<string, string> = {json.dumps(command.environment)}\n"
        ).encode()
        return files


def _names_in(plugin: Path) -> list[str]:
    patterns = (".claude-plugin/plugin.json", "hooks/hooks.json", "hooks/*.ts*", "types/index.d.ts")
    paths = (path for pattern in patterns for path in plugin.glob(pattern))
    return sorted(str(path.relative_to(plugin)) for path in paths)
