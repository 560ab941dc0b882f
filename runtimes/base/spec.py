"""The description of an agent: its names, where it keeps its sessions, and how it is started."""

import os
from pathlib import Path
from typing import NamedTuple

from ...core.fs.files import expanded


class Launcher(NamedTuple):
    """How an agent is started. In a command line, `...` stands for the user's own arguments."""

    harness: str
    binary: str
    seed: str
    """Starts a session. Without `{prompt}`, the program takes no first prompt."""
    resume: str | None
    """Reopens the session `{id}`, or the one in `{file}`."""
    safe: str = ""
    """What makes it ask before it runs a tool, in every launch."""
    prompt_flags: str = ""
    """Arguments that would give it a second prompt."""
    takes_words: bool = True
    """A bare word is a second prompt too."""
    environment: tuple[tuple[str, str], ...] = ()
    """An empty value removes the variable."""
    runs_tools_unasked: bool = False
    reads_outside_project: bool = True
    reads_what_git_ignores: bool = True
    reopens_elsewhere: bool = True
    reopens_subagents: bool = False
    cannot_reopen: str | None = None
    """A part of the path of a session that it will not load."""
    id_prefix: str = ""
    other_binary: str | None = None
    maker: str | None = None
    has_hook_lane: bool = False
    install: str | None = None
    run_against: str | None = None


class Runtime(NamedTuple):
    name: str
    """The name of its folder here, and what people type: `beacon endpoint NAME sync`."""
    harness: str
    """What is stored."""
    title: str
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

    aliases: tuple[str, ...] = ()
    """Other spellings of its name, in lower case and with underscores."""
    name_fragment: str | None = None
    """Any name that contains this means this runtime, as `codex_exec` means Codex."""
    name_fragment_is_fallback: bool = False
    """True if other products' names contain the fragment too, so that it is tried last."""
    otlp_prefix: str | None = None
    """What the names of its OTLP events start with, before the first dot."""
    launcher: Launcher | None = None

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
