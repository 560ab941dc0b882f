"""What Beacon sets up in each agent. Everything that differs between them is data here."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from ...core.errors import BeaconError
from ...core.paths import expanded
from ...core.runtime import Runtime
from ...core.runtimes import harness_name, runtime_named
from .hooks import Hooks
from .mcp_entry import McpEntry
from .piece import Piece, Place
from .plugin import Plugin
from .plugin_folder import PluginFolder
from .values import Values


class Agent(NamedTuple):
    runtime: Runtime
    folder: str
    """Where its settings are, relative to the home folder."""
    moved_by: tuple[str, str]
    """The variable that moves that folder, and the path below its value."""
    project_folder: str
    pieces: tuple[Piece, ...]

    def place(self, level: str = "user") -> Place:
        variable, below = self.moved_by
        moved = os.environ.get(variable)
        own = expanded(moved).absolute() / below if moved else Path.home() / self.folder
        folder = Path.cwd() / self.project_folder if level == "project" else own
        return Place(self.runtime, folder, own)

    def is_present(self) -> bool:
        return self.place().folder.is_dir() or shutil.which(self.runtime.name) is not None


_COMMON_EVENTS = (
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
_CLAUDE_EVENTS = ("PostToolUseFailure", "PermissionDenied", "Interrupt", "StopFailure")

AGENTS = (
    Agent(
        runtime_named("claude"),
        folder=".claude",
        moved_by=("CLAUDE_CONFIG_DIR", ""),
        project_folder=".claude",
        pieces=(
            Hooks("settings.json", (*_COMMON_EVENTS, *_CLAUDE_EVENTS)),
            Values(
                "otlp",
                "settings.json",
                table=("env",),
                essential={
                    "OTEL_LOGS_EXPORTER": "otlp",
                    "OTEL_METRICS_EXPORTER": "otlp",
                    "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
                    "OTEL_EXPORTER_OTLP_ENDPOINT": "@OTLP@",
                },
                preferred={
                    "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
                    "OTEL_LOG_USER_PROMPTS": "1",
                    "OTEL_LOG_TOOL_DETAILS": "1",
                },
                rivals=(
                    "OTEL_EXPORTER_OTLP_HEADERS",
                    "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
                    "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
                ),
                are_variables=True,
            ),
            McpEntry(".claude.json", "mcpServers", "stdio", in_home_unless="CLAUDE_CONFIG_DIR"),
            PluginFolder("skills/beacon-auto-handoff", template="auto-handoff"),
        ),
    ),
    Agent(
        runtime_named("codex"),
        folder=".codex",
        moved_by=("CODEX_HOME", ""),
        project_folder=".codex",
        pieces=(
            Hooks("hooks.json", (*_COMMON_EVENTS, "PostModelRequest"), trusted_in="config.toml"),
            Values(
                "otlp",
                "config.toml",
                table=("otel",),
                essential={
                    "exporter": {"otlp-http": {"endpoint": "@OTLP@/v1/logs", "protocol": "binary"}}
                },
                preferred={"log_user_prompt": True},
            ),
            McpEntry("config.toml", "mcp_servers"),
            Hooks(
                "hooks.json",
                ("PreToolUse", "Stop", "PreCompact"),
                trusted_in="config.toml",
                kind="auto_handoff",
                words=("auto",),
                slow_events=("Stop", "PreCompact"),
            ),
        ),
    ),
    Agent(
        runtime_named("gemini"),
        folder=".gemini",
        moved_by=("GEMINI_CLI_HOME", ".gemini"),
        project_folder=".gemini",
        pieces=(
            Values(
                "otlp",
                "settings.json",
                table=("telemetry",),
                essential={"target": "local", "otlpProtocol": "http", "otlpEndpoint": "@OTLP@"},
                preferred={"enabled": True, "logPrompts": True},
                rivals=("outfile",),
            ),
            McpEntry("settings.json", "mcpServers"),
        ),
    ),
    Agent(
        runtime_named("opencode"),
        folder=".config/opencode",
        moved_by=("XDG_CONFIG_HOME", "opencode"),
        project_folder=".opencode",
        pieces=(
            Plugin("plugins/beacon.js", template="opencode.js"),
            McpEntry("opencode.json", "mcp", "local", variables_key="environment", has_args=False),
        ),
    ),
    Agent(
        runtime_named("cline"),
        folder=".cline",
        moved_by=("CLINE_DIR", ""),
        project_folder=".cline",
        pieces=(Plugin("plugins/beacon.js", template="cline.js"),),
    ),
)


def chosen(spelling: str) -> list[Agent]:
    """The agents that `--harness` names: `auto`, `all`, or a list with commas."""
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
