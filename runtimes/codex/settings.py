"""Lists what Beacon installs in Codex's settings."""

from ..base.settings import COMMON_HOOK_EVENTS, Hooks, McpEntry, Settings, Values

SETTINGS = Settings(
    folder=".codex",
    moved_by=("CODEX_HOME", ""),
    project_folder=".codex",
    pieces=(
        Hooks("hooks.json", (*COMMON_HOOK_EVENTS, "PostModelRequest"), trusted_in="config.toml"),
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
)
