"""Lists the agents that have a `settings.py`, each with the installers for what that file names."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...core.errors import BeaconError
from ...core.fs.files import expanded
from ...runtimes.base.settings import Hooks, McpEntry, Plugin, PluginFolder, Settings, Values
from ...runtimes.base.spec import Runtime
from ...runtimes.names import harness_name
from ...runtimes.registry import RUNTIMES, part_of
from .hooks import HooksInstaller
from .mcp_entry import McpInstaller
from .piece import Piece, Place
from .plugin import PluginInstaller
from .plugin_folder import PluginFolderInstaller
from .setting_values import ValuesInstaller


class Agent(NamedTuple):
    """An agent that Beacon can be installed in."""

    runtime: Runtime
    folder: str
    """The folder of its settings, relative to the home folder."""
    moved_by: tuple[str, str]
    """The variable that moves that folder, and the path below its value."""
    project_folder: str
    pieces: tuple[Piece, ...]

    def place(self, level: str = "user") -> Place:
        """Return where its settings are at this level, which is `user` or `project`."""
        variable, below = self.moved_by
        moved = os.environ.get(variable)
        user_folder = expanded(moved).absolute() / below if moved else Path.home() / self.folder
        folder = Path.cwd() / self.project_folder if level == "project" else user_folder
        return Place(self.runtime, folder, user_folder)

    def is_present(self) -> bool:
        """Return whether the agent has a settings folder here, or is on PATH."""
        return self.place().folder.is_dir() or shutil.which(self.runtime.name) is not None


_INSTALLERS: dict[type, Callable[..., Piece]] = {
    Hooks: HooksInstaller,
    Values: ValuesInstaller,
    McpEntry: McpInstaller,
    Plugin: PluginInstaller,
    PluginFolder: PluginFolderInstaller,
}


def _agent(runtime: Runtime, settings: Settings) -> Agent:
    pieces = tuple(_INSTALLERS[type(piece)](**vars(piece)) for piece in settings.pieces)
    return Agent(runtime, settings.folder, settings.moved_by, settings.project_folder, pieces)


AGENTS = tuple(
    _agent(runtime, module.SETTINGS)
    for runtime in RUNTIMES
    if (module := part_of(runtime, "settings"))
)


def chosen(spelling: str) -> list[Agent]:
    """Return the agents that `--harness` names: `auto`, `all`, or a list with commas."""
    if (word := spelling.strip().lower()) in ("auto", "all"):
        return [agent for agent in AGENTS if word == "all" or agent.is_present()]
    known = {agent.runtime.harness: agent for agent in AGENTS}
    names = {harness_name(name): name.strip() for name in spelling.split(",")}
    for harness, name in names.items():
        if harness not in known:
            raise BeaconError(
                f'Beacon has no live capture for "{name}". Choose auto, all, or some of: '
                f"{', '.join(agent.runtime.name for agent in AGENTS)}."
            )
    return [known[harness] for harness in names]
