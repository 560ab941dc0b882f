"""What Beacon puts into an agent's settings, as plain data. `deploy/capture` installs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Kind = Literal["hooks", "plugin", "otlp", "mcp", "auto_handoff", "service"]

COMMON_HOOK_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "PostCompact",
    "Stop",
    "SessionEnd",
)
"""The hook events that Claude Code and Codex both have."""


@dataclass(frozen=True)
class Hooks:
    """Entries that run `beacon-hook`, in the layout that Claude Code and Codex share."""

    file: str
    events: tuple[str, ...]
    trusted_in: str | None = None
    """The file in which the agent notes the hooks that the user has agreed to run."""
    kind: Kind = "hooks"
    words: tuple[str, ...] = ()
    """What follows `beacon-hook NAME`, and tells these hooks from Beacon's others in the file."""
    slow_events: tuple[str, ...] = ()


@dataclass(frozen=True)
class Values:
    """Keys that Beacon sets in one table of a settings file."""

    kind: Kind
    file: str
    table: tuple[str, ...]
    essential: dict[str, Any]
    """If the user has another value for one of these, nothing is set. `@OTLP@` is our address."""
    preferred: dict[str, Any]
    """If the user has another value for one of these, it is kept and the rest are set."""
    rivals: tuple[str, ...] = ()
    """Further keys that show that the table serves someone else."""
    are_variables: bool = False
    """Whether the keys would override the environment's variables of the same name."""


@dataclass(frozen=True)
class McpEntry:
    """The entry for `beacon mcp` in the agent's list of MCP servers."""

    file_name: str
    table: str
    type: str | None = None
    variables_key: str = "env"
    has_args: bool = True
    """False if the arguments go in one list with the program."""
    in_home_unless: str | None = None
    """Without this variable, the file is in the home folder and not in the agent's."""


@dataclass(frozen=True)
class Plugin:
    """A plugin of one file, which is copied to where the agent loads plugins from."""

    file: str
    template: Path


@dataclass(frozen=True)
class PluginFolder:
    """A plugin of several files, which gets a folder of its own."""

    file: str
    template: Path


Setting = Hooks | Values | McpEntry | Plugin | PluginFolder


@dataclass(frozen=True)
class Settings:
    """A runtime's `settings.py` has one of these, under the name `SETTINGS`."""

    folder: str
    """Where the agent's settings are, relative to the home folder."""
    moved_by: tuple[str, str]
    """The variable that moves that folder, and the path below its value."""
    project_folder: str
    """Where a project's own settings are, relative to the project."""
    pieces: tuple[Setting, ...]
