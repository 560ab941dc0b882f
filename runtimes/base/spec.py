"""Describe an agent: its names, where it keeps its sessions, and how it is started."""

import os
from pathlib import Path
from typing import NamedTuple

from ...core.fs.files import expanded


class Identifying(NamedTuple):
    """The arguments that let Beacon tell which session runs in one of its terminals."""

    arguments: str
    """They go before all others. `{id}` stands for the id that a new session is to take."""
    unless: str
    """The flags and subcommands with which they would clash."""
    since: str | None = None
    """The oldest version that is known to accept them, if older ones in use may refuse."""


class Launcher(NamedTuple):
    """The way to start an agent. In a command line, `...` stands for the user's own arguments."""

    harness: str
    binary: str
    start: str
    """The arguments that start a session. Without `{prompt}`, the program takes no first prompt."""
    resume: str | None
    """The arguments that reopen the session `{id}`, or the one in `{file}`."""
    safe: str = ""
    """The arguments that make the agent ask before it runs a tool. Every launch has them."""
    prompt_flags: str = ""
    """The flags that would give the agent a second prompt."""
    takes_positional_prompt: bool = True
    """True if a positional argument would be a second prompt too."""
    environment: tuple[tuple[str, str], ...] = ()
    """The variables to set for the agent. An empty value removes the variable."""
    runs_tools_unasked: bool = False
    reads_outside_project: bool = True
    reads_what_git_ignores: bool = True
    reopens_elsewhere: bool = True
    reopens_subagents: bool = False
    identifying: Identifying | None = None
    cannot_reopen: str | None = None
    """The agent cannot load a session whose path contains this text."""
    id_prefix: str = ""
    other_binary: str | None = None
    maker: str | None = None
    """The vendor of the agent's usual models, for estimating what a brief will cost there."""
    has_hook_lane: bool = False
    """True if a hook can deliver a brief when a session starts."""
    install: str | None = None
    """A command that installs the agent without a shell. Without one, give `home_page`."""
    home_page: str | None = None
    run_against: str | None = None


class Runtime(NamedTuple):
    """An agent whose sessions Beacon reads. Its folder's `__init__.py` names this `RUNTIME`."""

    name: str
    """The name of its folder here, and what people type: `beacon endpoint NAME sync`."""
    harness: str
    """The name that is stored in the `harness` column."""
    title: str
    default_root: str
    """The folder of the agent's sessions, relative to the home folder."""
    moved_by: tuple[tuple[str, str], ...]
    """The variables that move the root, by precedence, each with the path below its value."""
    root_flag: str
    status_paths: tuple[tuple[str, str], ...] = ()
    """The keys under which `status --json` names folders, each with its path below the root."""
    handoff_flag: str | None = None
    has_times: bool = True
    """False if an event's time may be only that of its file, or of the prompt before it."""
    other_folders: tuple[str, ...] = ()
    """Further places below the home folder that hold its sessions, unless a root is given."""
    sibling_folders: tuple[str, ...] = ()
    """Further places relative to the root's parent, so that they move with the root."""
    other_variables: tuple[str, ...] = ()
    """Variables that name a further file or folder, absolute or relative to the root."""
    slug_above: str | None = None
    """The folder in a transcript's path whose parent's name is the slug of the directory."""
    run_against: str | None = None
    """The versions whose real output the reader was tested on."""
    reads: str = ""
    keeps_days: int | None = None
    """The age in days at which the runtime deletes a transcript, by default."""
    unit: str = "sessions"
    """The word for this runtime's sessions in agent-beacon's JSON."""

    aliases: tuple[str, ...] = ()
    """Other spellings of its name, in lower case and with underscores."""
    name_fragment: str | None = None
    """Any name that contains this means this runtime, as `codex_exec` means Codex."""
    name_fragment_is_fallback: bool = False
    """True if other products' names contain the fragment too, so that it is tried last."""
    otlp_prefix: str | None = None
    """The start of the names of its OTLP events, before the first dot."""
    launcher: Launcher | None = None

    def root(self) -> Path:
        """Return the folder of the agent's sessions, as the environment has it now."""
        for variable, below in self.moved_by:
            if value := os.environ.get(variable):
                return expanded(value).absolute() / below
        return Path.home() / self.default_root

    def places(self, root: Path) -> list[Path]:
        """Return `root` and, if that is the usual one, the other places that may hold sessions."""
        if root != Path(os.path.abspath(self.root())):
            return [root]
        named = filter(None, map(os.environ.get, self.other_variables))
        return [
            root,
            *(root / expanded(value) for value in named),
            *(Path.home() / folder for folder in self.other_folders),
            *(root.parent / folder for folder in self.sibling_folders),
        ]
