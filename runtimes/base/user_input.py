"""What a person said, once the text that a runtime wrapped around it has been removed."""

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
    return UserInput(f"/{name.removeprefix('/')} {arguments.strip()}".rstrip(), "command")


def answer_input(questions_and_answers: Iterable[tuple[str, str]]) -> UserInput:
    return UserInput(answer_text(questions_and_answers), "answer")
