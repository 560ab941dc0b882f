"""Lists what Beacon installs in Claude Code's settings."""

from pathlib import Path

from ..base.settings import HookHistory, Hooks, McpEntry, PluginFolder, Settings, Values

_HISTORY = HookHistory(
    since={
        "PreToolUse": (1, 0, 38),
        "PostToolUse": (1, 0, 38),
        "Stop": (1, 0, 38),
        "SubagentStop": (1, 0, 41),
        "UserPromptSubmit": (1, 0, 53),
        "SessionStart": (1, 0, 62),
        "SessionEnd": (1, 0, 85),
        "SubagentStart": (2, 0, 44),
        "PermissionRequest": (2, 0, 45),
        "PostToolUseFailure": (2, 0, 56),
        "PostCompact": (2, 1, 76),
        "StopFailure": (2, 1, 78),
        "PermissionDenied": (2, 1, 88),
        "Interrupt": (2, 1, 335),
    },
    # This is the first version whose hooks can link a handoff and deliver a brief.
    assumed=(1, 0, 62),
    tolerant_from=(2, 1, 101),
    extension="anthropic.claude-code",
)

SETTINGS = Settings(
    folder=".claude",
    moved_by=("CLAUDE_CONFIG_DIR", ""),
    project_folder=".claude",
    pieces=(
        Hooks("settings.json", tuple(_HISTORY.since), history=_HISTORY),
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
            "skills/beacon-auto-handoff",
            template=Path(__file__).with_name("auto-handoff-plugin"),
            history=_HISTORY,
            loads_from=(2, 1, 270),
        ),
    ),
)
