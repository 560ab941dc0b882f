"""Represent what a person said, without the text that a runtime wrapped around it."""

from collections.abc import Iterable
from typing import NamedTuple

from ...core.model.answers import answer_text
from ...core.model.event import PromptKind


class UserInput(NamedTuple):
    """The text and kind of a prompt. `Recorder.prompt` records nothing for an empty text."""

    text: str = ""
    kind: PromptKind = "typed"

    def queued(self) -> "UserInput":
        """Mark input that arrived while the agent was busy. A command stays a command."""
        return self._replace(kind="queued") if self.kind == "typed" else self


def command_input(name: str, arguments: str) -> UserInput:
    """Return the input for a slash command."""
    return UserInput(f"/{name.removeprefix('/')} {arguments.strip()}".rstrip(), "command")


def answer_input(questions_and_answers: Iterable[tuple[str, str]]) -> UserInput:
    """Return the input for a person's answers to the agent's questions."""
    return UserInput(answer_text(questions_and_answers), "answer")
