"""What the automatic handoff needs to know about an agent whose command hooks drive it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class ContextWindow(Protocol):
    """Keeps track of how full a session's context window is."""

    def empty(self) -> None: ...

    def count(self, tokens: int, size: int | None) -> None: ...


class AutoHandoff(NamedTuple):
    """A runtime's `auto_handoff.py` has one of these, under the name `AUTO_HANDOFF`."""

    name: str
    harness: str
    note_line: Callable[[ContextWindow, bytes], None]
    """Tells the window what one line of the transcript says about it."""
    session_variables: tuple[str, ...]
    """The variables that tell a command in the agent's own shell which session it is in."""
    new_session: str
    """What the user types to start afresh."""
