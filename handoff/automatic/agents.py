"""The agents whose command hooks drive the automatic handoff. What differs is data here."""

from collections.abc import Callable
from typing import NamedTuple

from . import rollout
from .window import Window


class Agent(NamedTuple):
    name: str
    harness: str
    note_line: Callable[[Window, bytes], None]
    session_variables: tuple[str, ...]
    """What tells a command in the agent's own shell which session it is in."""
    new_session: str
    """What the user types to start afresh."""


AGENTS = {
    agent.name: agent
    for agent in [
        Agent(
            "codex", "codex_cli", rollout.note_line, ("CODEX_SESSION_ID", "CODEX_THREAD_ID"), "/new"
        )
    ]
}
