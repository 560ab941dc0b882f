"""Installs a plugin that is one file, in the folder from which an agent loads its plugins."""

import json
import re

from ...runtimes.base.settings import Kind, Plugin
from .. import owned_files
from ..command import hook_command, is_executable
from .piece import CheckResult, Place
from .plan import FileChanges

_PROGRAM = re.compile(r'\[("(?:[^"\\]|\\["\\]|\\u[0-9a-f]{4})*/beacon-hook"), ')


class PluginInstaller(Plugin):
    """Adds, removes and checks the plugin's file."""

    @property
    def kind(self) -> Kind:
        return "plugin"

    def add(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        if (found := plan.read(path)) is not None and not owned_files.is_marked(found):
            raise owned_files.not_ours_error(path)
        command = hook_command(place.runtime.name)
        placeholders = {"HOOK": [command.program, *command.arguments], "ENV": command.environment}
        text = re.sub(
            r'"@BEACON_(HOOK|ENV)@"',
            lambda placeholder: json.dumps(placeholders[placeholder[1]]),
            self.template.read_text(encoding="utf-8"),
        )
        plan.write(path, f"// {owned_files.MARK}\n{text}".encode())

    def remove(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        if owned_files.is_marked(plan.read(path) or b""):
            plan.write(path, None)

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        found = plan.read(place.folder / self.file) or b""
        if not owned_files.is_marked(found):
            return "absent", None
        if not (quoted := _PROGRAM.search(found.decode(errors="replace"))):
            return "broken", "it was changed after Beacon wrote it"
        program = json.loads(quoted[1], strict=False)
        if not is_executable(program):
            return "broken", f"{program} no longer exists"
        return "installed", None
