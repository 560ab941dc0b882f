"""What a row of the runtime table holds."""

import os
from pathlib import Path
from typing import NamedTuple

from .paths import expanded


class Runtime(NamedTuple):
    name: str
    """What people type: `beacon endpoint NAME sync`."""
    harness: str
    """What is stored."""
    title: str
    reader: str
    """A module of `sync.readers`."""
    default_root: str
    """The store's folder, relative to the home folder."""
    moved_by: tuple[tuple[str, str], ...]
    """Variables that move the store, the strongest first, each with the path below its value."""
    root_flag: str
    status_paths: tuple[tuple[str, str], ...] = ()
    """The keys under which `status --json` names folders, each with its path below the root."""
    handoff_flag: str | None = None
    has_times: bool = True
    """False if an event's time may be only that of its file, or of the prompt before it."""
    other_folders: tuple[str, ...] = ()
    """Further places below the home folder that hold its sessions, unless a root is given."""
    sibling_folders: tuple[str, ...] = ()
    """The same, relative to the folder that holds the root, so that they move with it."""
    other_variables: tuple[str, ...] = ()
    """Variables that name a further file or folder of its, relative to the root or absolute."""
    run_against: str | None = None
    """The versions whose real output the reader was tested on."""
    reads: str = ""
    keeps_days: int | None = None
    """After how long the runtime deletes a transcript, unless it is told otherwise."""
    unit: str = "sessions"
    """What agent-beacon's JSON calls this runtime's sessions."""

    def root(self) -> Path:
        for variable, below in self.moved_by:
            if value := os.environ.get(variable):
                return expanded(value).absolute() / below
        return Path.home() / self.default_root

    def places(self, root: Path) -> list[Path]:
        """`root`; and if that is the usual one, the further places that may hold sessions."""
        if root != Path(os.path.abspath(self.root())):
            return [root]
        named = filter(None, map(os.environ.get, self.other_variables))
        return [
            root,
            *(root / expanded(value) for value in named),
            *(Path.home() / folder for folder in self.other_folders),
            *(root.parent / folder for folder in self.sibling_folders),
        ]
