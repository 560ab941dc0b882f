"""Describe what Beacon puts into an agent's settings, as data that `deploy/capture` installs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Kind = Literal["hooks", "plugin", "otlp", "mcp", "auto_handoff", "service"]

Version = tuple[int, int, int]


@dataclass(frozen=True)
class HookHistory:
    """The versions that know each hook event, for an agent that an unknown event harms."""

    since: dict[str, Version]
    """The first version that accepts each event."""
    assumed: Version
    """The version to install for when the real one is unknown."""
    tolerant_from: Version
    """The first version that only warns of an unknown event. Earlier ones ignore the whole file."""
    extension: str
    """The id of the editor extension that holds a copy of the agent."""


@dataclass(frozen=True)
class Hooks:
    """Entries that run `beacon-hook`, in the layout that Claude Code and Codex share."""

    file: str
    events: tuple[str, ...]
    trusted_in: str | None = None
    """The file in which the agent notes the hooks that the user has agreed to run."""
    kind: Kind = "hooks"
    words: tuple[str, ...] = ()
    """The arguments after `beacon-hook NAME`. They tell these hooks from Beacon's others."""
    slow_events: tuple[str, ...] = ()
    recent_events: tuple[str, ...] = ()
    """The events that some versions which ask for trust do not know, and so never ask about."""
    history: HookHistory | None = None
    """None if the agent passes over the events that it does not know."""


@dataclass(frozen=True)
class Values:
    """Keys that Beacon sets in one table of a settings file."""

    kind: Kind
    file: str
    table: tuple[str, ...]
    essential: dict[str, Any]
    """Keys that must have these values. If the user has set one otherwise, nothing is set.

    `@OTLP@` stands for the address of Beacon's receiver.
    """
    preferred: dict[str, Any]
    """Keys that are set unless the user has given them another value."""
    conflicting_keys: tuple[str, ...] = ()
    """Other keys whose presence shows that the table is set up for another program."""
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
    """Unless this variable is set, the file is in the home folder and not in the agent's."""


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
    history: HookHistory
    loads_from: Version
    """The oldest version of the agent that was seen to load it."""


Setting = Hooks | Values | McpEntry | Plugin | PluginFolder


@dataclass(frozen=True)
class Settings:
    """An agent's settings folder, and what goes in it. Its `settings.py` names this `SETTINGS`."""

    folder: str
    """Where the agent's settings are, relative to the home folder."""
    moved_by: tuple[str, str]
    """The variable that moves that folder, and the path below its value."""
    project_folder: str
    """Where a project's own settings are, relative to the project."""
    pieces: tuple[Setting, ...]
