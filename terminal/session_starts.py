"""Records the sessions that hooks saw start in one of Beacon's terminals.

Each terminal has a file with a line of JSON for each start. The hook loads this module, so it uses
only the standard library.
"""

import json
import os
from contextlib import suppress

from ..core.fs.atomic import make_private
from ..core.fs.layout import session_starts_folder

VARIABLE = "BEACON_TERMINAL"
_VERSION = 1


def note_session_start(runtime: str, payload: bytes) -> None:
    """Record the session if this is a `SessionStart` hook in one of Beacon's terminals."""
    hook, terminal_id = json.loads(payload), os.environ[VARIABLE]
    if hook.get("hook_event_name") == "SessionStart" and terminal_id.isalnum():
        make_private(os.path.dirname(path := _path(terminal_id)))
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as file:
            start = [_VERSION, runtime, hook.get("source"), hook.get("session_id")]
            file.write(json.dumps(start) + "\n")


def started_session(terminal_id: str, runtime: str) -> str | None:
    """Return the first session that started there, or one that replaced it, as after `/clear`."""
    found = None
    nested: set[str] = set()
    with suppress(OSError, ValueError), open(_path(terminal_id), "rb") as lines:
        for version, *start in map(json.loads, lines):
            if version != _VERSION:
                continue
            name, source, session_id = start
            if not isinstance(session_id, str):
                continue
            # A second start-up is an agent that the first one ran.
            if found and source == "startup" and session_id != found:
                nested.add(session_id)
            elif name == runtime and session_id not in nested:
                found = session_id
    return found


def forget_session_starts(terminal_id: str) -> None:
    with suppress(OSError):
        os.unlink(_path(terminal_id))


def _path(terminal_id: str) -> str:
    return os.path.join(session_starts_folder(), terminal_id)
