"""Describe what Beacon installs in Gemini CLI's settings."""

from ..base.settings import McpEntry, Settings, Values

SETTINGS = Settings(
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
            conflicting_keys=("outfile",),
        ),
        McpEntry("settings.json", "mcpServers"),
    ),
)
