"""Finds the file that holds a session's state. The hook imports this before every tool call."""

import re

from ...core.fs.layout import auto_handoff_path


def state_path(runtime: str, session_id: str) -> str:
    if not re.fullmatch(r"[\w-]+", session_id):
        raise ValueError(f"{session_id!r} is not a session's id")
    return auto_handoff_path(runtime, session_id)
