"""Tells from a rollout's header whether a person or a program ran Codex."""

from ....core.model.decoding import as_text
from .records import Payload

_PROGRAM_SOURCES = ("exec", "mcp")
_EDITORS_AND_APPS = ("codex_vscode", "Codex Desktop", "codex_work_desktop")


def is_headless(header: Payload) -> bool | None:
    """Return whether a program ran the session, or None if the header does not say.

    `source` comes first, since `codex exec` inherits the originator of the app that it runs under.
    But every client of the app server has the source `vscode`, so there the originator decides.
    """
    originator = as_text(header.originator) or ""
    if header.source == "cli":
        return False
    if header.source in _PROGRAM_SOURCES or originator == "codex_exec" or "_sdk" in originator:
        return True
    return False if header.source == "vscode" and originator in _EDITORS_AND_APPS else None
