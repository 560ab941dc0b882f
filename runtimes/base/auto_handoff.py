"""Define what the automatic handoff needs to know about an agent whose hooks drive it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class ContextWindow(Protocol):
    """A gauge of how full a session's context window is."""

    def empty(self) -> None: ...

    def count(self, tokens: int, size: int | None) -> None: ...


class AutoHandoff(NamedTuple):
    """An agent's part in the automatic handoff. Its `auto_handoff.py` names it `AUTO_HANDOFF`."""

    name: str
    harness: str
    note_line: Callable[[ContextWindow, bytes], None]
    """The function that updates the window from one line of the transcript."""
    session_variables: tuple[str, ...]
    """The variables that tell a command in the agent's own shell which session it is in."""
    new_session: str
    """The command that the user types to start a new session."""
