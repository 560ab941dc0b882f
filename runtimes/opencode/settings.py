"""Describe what Beacon installs in OpenCode's settings."""

from pathlib import Path

from ..base.settings import (
    McpEntry,
    Plugin,
    Settings,
)

SETTINGS = Settings(
    folder=".config/opencode",
    moved_by=("XDG_CONFIG_HOME", "opencode"),
    project_folder=".opencode",
    pieces=(
        Plugin("plugins/beacon.js", template=Path(__file__).with_name("plugin.js")),
        McpEntry("opencode.json", "mcp", "local", variables_key="environment", has_args=False),
    ),
)
