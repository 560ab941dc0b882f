"""What Codex's tool names and token counts mean, in its rollouts and its OTLP alike."""

from collections.abc import Sequence

from .recorder import Recorder


def full_name(namespace: str, name: str) -> str:
    """An MCP tool's name has its server in front, as Claude Code writes it."""
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def record_usage(out: Recorder, key: str, shared: str | None, counts: Sequence[int]) -> None:
    whole_input, cache_read, cache_write, output, reasoning = counts
    out.usage(
        key,
        shared,
        fresh=whole_input - cache_read - cache_write,
        output=output,
        cache_read=cache_read,
        cache_write=cache_write,
        reasoning=reasoning,
    )
