"""Lists what Beacon installs in Claude Code's settings."""

from pathlib import Path

from ..base.settings import (
    COMMON_HOOK_EVENTS,
    Hooks,
    McpEntry,
    PluginFolder,
    Settings,
    Values,
)

_EXTRA_HOOK_EVENTS = ("PostToolUseFailure", "PermissionDenied", "Interrupt", "StopFailure")

SETTINGS = Settings(
    folder=".claude",
    moved_by=("CLAUDE_CONFIG_DIR", ""),
    project_folder=".claude",
    pieces=(
        Hooks("settings.json", (*COMMON_HOOK_EVENTS, *_EXTRA_HOOK_EVENTS)),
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
            conflicting_keys=(
                "OTEL_EXPORTER_OTLP_HEADERS",
                "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
                "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
            ),
            are_variables=True,
        ),
        McpEntry(".claude.json", "mcpServers", "stdio", in_home_unless="CLAUDE_CONFIG_DIR"),
        PluginFolder(
            "skills/beacon-auto-handoff", template=Path(__file__).with_name("auto-handoff-plugin")
        ),
    ),
)
