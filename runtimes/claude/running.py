"""Finds the session of a running Claude Code, which does not keep its transcript open."""

from pathlib import Path

import msgspec

# The system gives a process's start time only to about a second.
_SLACK_SECONDS = 2


class _Note(msgspec.Struct, rename="camel"):
    """The file `sessions/PID.json`, which Claude Code rewrites after `/clear` and `/resume`."""

    session_id: str
    started_at: float


def session_of_process(root: Path, pid: int, created: float) -> str | None:
    """Return the session that the process has noted, given the time at which it was created."""
    try:
        note = msgspec.json.decode((root.parent / f"sessions/{pid}.json").read_bytes(), type=_Note)
    except (OSError, ValueError):
        return None
    # An earlier process with the same pid leaves its file behind if it is killed.
    return note.session_id if note.started_at / 1000 >= created - _SLACK_SECONDS else None
