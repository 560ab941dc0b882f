"""Lists what Beacon installs in Codex's settings."""

from ..base.settings import Hooks, McpEntry, Settings, Values

# Codex passes over an event that it does not know, so every version gets them all.
_OLD_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostCompact",
    "Stop",
)
_RECENT_EVENTS = ("SubagentStart", "SubagentStop", "SessionEnd", "PostModelRequest")

SETTINGS = Settings(
    folder=".codex",
    moved_by=("CODEX_HOME", ""),
    project_folder=".codex",
    pieces=(
        Hooks(
            "hooks.json",
            (*_OLD_EVENTS, *_RECENT_EVENTS),
            trusted_in="config.toml",
            recent_events=_RECENT_EVENTS,
        ),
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
