"""Installs `beacon mcp` in an agent's list of MCP servers."""

import os
from pathlib import Path
from typing import Any, cast

from ...runtimes.base.settings import Kind, McpEntry
from ..command import beacon_command, is_executable
from .formats import cannot_edit
from .piece import CheckResult, Place
from .plan import FileChanges
from .tables import Table, as_table, table_at

_NAME = "beacon"


class McpInstaller(McpEntry):
    """Adds, removes and checks the MCP server named `beacon`."""

    @property
    def kind(self) -> Kind:
        return "mcp"

    @property
    def file(self) -> str:
        is_in_home = self.in_home_unless and not os.environ.get(self.in_home_unless)
        return str(Path.home() / self.file_name) if is_in_home else self.file_name

    def add(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        data = plan.settings(path)
        if (servers := as_table(data.setdefault(self.table, {}))) is None:
            raise cannot_edit(path, f'"{self.table}" does not hold keys and values')
        if _NAME in servers and not self._our_program(plan, path):
            plan.notes.append(
                f'{place.runtime.title}: your MCP server "{_NAME}" in {path} is left alone. '
                "To register Beacon's, remove it and install again."
            )
            return
        command = beacon_command("mcp", "--harness", place.runtime.name)
        entry = servers.setdefault(_NAME, {"type": self.type} if self.type else {})
        if self.has_args:
            entry |= {"command": command.program, "args": list(command.arguments)}
        else:
            entry["command"] = [command.program, *command.arguments]
        if command.environment:
            variables = as_table(entry.get(self.variables_key)) or {}
            entry[self.variables_key] = variables | dict(command.environment)
        plan.put(path, self.kind, data)

    def remove(self, plan: FileChanges, place: Place) -> None:
        for folder in (place.folder, Path.home()):
            if plan.claimed(path := folder / self.file_name, self.kind) is not None:
                data = plan.settings(path)
                if self._our_program(plan, path):
                    del data[self.table][_NAME]
                plan.take(path, self.kind, data, [(self.table,)])

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        if not (program := self._our_program(plan, place.folder / self.file)):
            return "absent", None
        if not is_executable(program):
            return "broken", f"{program} no longer exists"
        return "installed", None

    def _our_program(self, plan: FileChanges, path: Path) -> str | None:
        """Return the entry's program, if Beacon wrote it and it still runs `beacon mcp`."""
        if plan.claimed(path, self.kind) is None:
            return None
        words = _words(table_at(plan.settings(path), (self.table, _NAME)) or {})
        return words[0] if words[0].endswith("/beacon") and words[1:2] == ["mcp"] else None


def _words(entry: Table) -> list[str]:
    """Return the entry's command and arguments as one list, whichever form the agent uses."""
    words: list[Any] = []
    for value in (entry.get("command"), entry.get("args")):
        words += cast(list[Any], value) if isinstance(value, list) and value else [value]
    return list(map(str, words))
