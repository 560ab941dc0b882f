"""Records a rollout's user messages as prompts, each with its kind."""

import msgspec

from ....core.model.decoding import Json, as_object, as_text
from ....core.model.event import PromptKind
from ....core.model.ids import UNSHARED, fingerprint
from ...base.recorder import Recorder
from ..prompts import request_in
from .records import Payload


class Prompt(msgspec.Struct, array_like=True):
    """The details of a prompt. A cursor keeps these, but not the text."""

    key: str
    shared: str | None
    kind: PromptKind
    position: int


class Prompts(msgspec.Struct, omit_defaults=True):
    """The state that decides whether a user message is a prompt, and of which kind."""

    is_delegated: bool = False
    is_reviewing: bool = False
    """During a review, the user messages are Codex's instructions to the reviewer."""
    was_refused: bool = False
    """Whether the person refused an approval, and the model has not gone on since."""
    last: Prompt | None = None
    goal: str | None = None
    """The fingerprint of the thread's goal."""

    def on_message(self, out: Recorder, key: str, shared: str | None, *, joins_turn: bool) -> None:
        """Note a user message and decide its kind, before `record_last` records it."""
        if not self.last or self.last.key != key:
            kind = "feedback" if self.was_refused else "queued" if joins_turn else "typed"
            self.last, self.was_refused = Prompt(key, shared, kind, out.position), False
        self.last.shared, self.last.position = shared, out.position

    def record_last(self, out: Recorder, text: str, skills: list[str]) -> None:
        """Record the last message. This is done again if a later line names its skill."""
        if (last := self.last) and not self.is_reviewing and (request := request_in(text, skills)):
            kind = last.kind if request.kind == "typed" else request.kind
            out.position = last.position
            out.prompt(last.key, request.text, last.shared, delegated=self.is_delegated, kind=kind)

    def on_review(self, out: Recorder, key: str, item: Json) -> None:
        """Note the start or the end of a review, and record the person's instructions."""
        self.is_reviewing = item.get("type") == "EnteredReviewMode"
        if instructions := as_text(as_object(item.get("target")).get("instructions")):
            self._record_command(out, key, f"/review {instructions}")

    def on_goal(self, out: Recorder, event: Payload) -> None:
        """Record a goal that the person set. One that the model sets belongs to a turn."""
        objective = as_text(as_object(event.goal).get("objective"))
        if objective and (digest := fingerprint(objective)) != self.goal:
            self.goal = digest
            if not event.goal_turn_id:
                self._record_command(out, f"goal {digest}", f"/goal {objective}")

    def _record_command(self, out: Recorder, key: str, text: str) -> None:
        out.prompt(key, text, UNSHARED, delegated=self.is_delegated, kind="command")
