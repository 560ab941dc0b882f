"""Records the user messages of a rollout, and tells in which way each was said."""

import msgspec

from ....core.model.decoding import Json, as_object, as_text
from ....core.model.event import PromptKind
from ....core.model.ids import UNSHARED, fingerprint
from ...base.recorder import Recorder
from ..prompts import words_in
from .records import Payload


class Prompt(msgspec.Struct, array_like=True):
    """Everything about a prompt but its text."""

    key: str
    shared: str | None
    kind: PromptKind
    position: int


class Prompts(msgspec.Struct, omit_defaults=True):
    is_delegated: bool = False
    is_reviewing: bool = False
    """During a review, the user messages are Codex's instructions to the reviewer."""
    was_refused: bool = False
    """Whether the person refused an approval, and the model has not gone on since."""
    last: Prompt | None = None
    goal: str | None = None
    """The fingerprint of the thread's goal."""

    def on_message(self, out: Recorder, key: str, shared: str | None, *, joins_turn: bool) -> None:
        if not self.last or self.last.key != key:
            kind = "feedback" if self.was_refused else "queued" if joins_turn else "typed"
            self.last, self.was_refused = Prompt(key, shared, kind, out.position), False
        self.last.shared, self.last.position = shared, out.position

    def record_last(self, out: Recorder, text: str, skills: list[str]) -> None:
        """Record the last message. This is done again if a later line names its skill."""
        if (last := self.last) and not self.is_reviewing and (said := words_in(text, skills)):
            kind = last.kind if said.kind == "typed" else said.kind
            out.position = last.position
            out.prompt(last.key, said.text, last.shared, delegated=self.is_delegated, kind=kind)

    def on_review(self, out: Recorder, key: str, item: Json) -> None:
        self.is_reviewing = item.get("type") == "EnteredReviewMode"
        if instructions := as_text(as_object(item.get("target")).get("instructions")):
            self._command(out, key, f"/review {instructions}")

    def on_goal(self, out: Recorder, event: Payload) -> None:
        """Record a goal that the person set. One that the model sets belongs to a turn."""
        objective = as_text(as_object(event.goal).get("objective"))
        if objective and (mark := fingerprint(objective)) != self.goal:
            self.goal = mark
            if not event.goal_turn_id:
                self._command(out, f"goal {mark}", f"/goal {objective}")

    def _command(self, out: Recorder, key: str, text: str) -> None:
        out.prompt(key, text, UNSHARED, delegated=self.is_delegated, kind="command")
