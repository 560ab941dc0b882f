"""Reads from a Codex rollout how full the context window is, for the automatic handoff."""

from contextlib import suppress

from ...core.model.decoding import BAD_DATA, as_object, decode
from ..base.auto_handoff import AutoHandoff, ContextWindow
from . import RUNTIME


def note_line(window: ContextWindow, line: bytes) -> None:
    """Update the window if the line is a token count or a compaction."""
    if b'"token_count"' not in line and b'"compacted"' not in line:
        return
    with suppress(ValueError, *BAD_DATA):
        record = as_object(decode(line))
        payload = as_object(record.get("payload"))
        if record.get("type") == "compacted":
            window.empty()
        elif payload.get("type") == "token_count":
            info = as_object(payload.get("info"))
            # The last request holds the whole conversation. The other total adds up every request.
            last = as_object(info.get("last_token_usage"))
            parts = (_positive_int(last.get(key)) for key in ("input_tokens", "output_tokens"))
            if tokens := _positive_int(last.get("total_tokens")) or sum(parts):
                window.count(tokens, _positive_int(info.get("model_context_window")) or None)


def _positive_int(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0


AUTO_HANDOFF = AutoHandoff(
    RUNTIME.name,
    RUNTIME.harness,
    note_line,
    session_variables=("CODEX_SESSION_ID", "CODEX_THREAD_ID"),
    new_session="/new",
)
