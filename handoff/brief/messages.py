"""Groups a session's events into prompts and whole replies, and finds where it can be forked."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from ...core.errors import BeaconError
from ...core.model import event as ev
from ...core.model.event import Event
from ...core.model.text import one_line
from ...core.model.times import iso
from .history import History

_PART_OF_A_MESSAGE = {
    *(ev.PROMPT, ev.MESSAGE, ev.SUMMARY, ev.TODO_LIST, ev.TODO_ITEM),
    *(ev.INVOKED, ev.COMPLETED, ev.FAILED, ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP),
}
_PREVIEW_LENGTH = 140


class Message(msgspec.Struct):
    """One prompt, or everything that the agent did between two prompts."""

    index: int
    role: Literal["user", "assistant"]
    events: list[Event]
    end: int = 0
    """The number of the session's events up to the end of this message."""
    awaits_a_result: bool = False

    @property
    def id(self) -> str:
        return self.events[0].event_id.replace("-", "")[:12]

    @property
    def time(self) -> datetime:
        return self.events[-1].timestamp

    @property
    def why_unstable(self) -> str | None:
        """The reason why the session cannot be forked after this message, or None if it can."""
        if self.role == "user":
            return "is a prompt, not a reply"
        return "still awaits a tool result" if self.awaits_a_result else None

    @property
    def characters(self) -> int:
        return sum(
            len(text or "")
            for event in self.events
            if event.action != ev.INVOKED
            for text in (
                event.prompt_text,
                event.message_text,
                event.command,
                event.output,
                event.diff,
            )
        )

    @property
    def preview(self) -> str:
        said = (e.message_text if e.action == ev.MESSAGE else e.prompt_text for e in self.events)
        done = (e.command or e.file_path or e.message_text or e.tool_name for e in self.events)
        text = next(filter(None, said), None) or next(filter(None, done), "")
        return one_line(text[:1000], _PREVIEW_LENGTH)


class Fork(NamedTuple):
    """The message after which a session is cut off, and how many messages it has in all."""

    message: Message
    of: int
    note: str | None
    """Why the fork is not where it was asked for, if it had to move."""


def messages_of(events: Sequence[Event]) -> list[Message]:
    messages: list[Message] = []
    answered_at = {e.call_id: at for at, e in enumerate(events) if e.action != ev.INVOKED}
    for at, event in enumerate(events):
        role = "user" if event.action == ev.PROMPT else "assistant"
        if event.action in _PART_OF_A_MESSAGE:
            if role == "user" or not messages or messages[-1].role == "user":
                messages.append(Message(len(messages) + 1, role, []))
            messages[-1].events.append(event)
        if messages:
            messages[-1].end = at + 1
    last_answer = -1
    for message in messages:
        calls = [answered_at.get(e.call_id) for e in message.events if e.action == ev.INVOKED]
        # A call that was never answered spoils its own reply only; the session went on without it.
        last_answer = max([last_answer, *(at for at in calls if at is not None)])
        message.awaits_a_result = None in calls or last_answer >= message.end
    return messages


def fork_point(history: History, number: int | None, time: datetime | None) -> Fork | None:
    """Return the last complete reply up to that message or time, or None if neither is given."""
    if number is None and time is None:
        return None
    if number is not None and time is not None:
        raise BeaconError("a fork is at a message or at a time. Give only one of the two.")
    messages = messages_of(history.events)
    if not messages:
        raise BeaconError("the session has no messages, so there is nowhere to fork it.")
    if time is not None:
        number = _last_message_by(history, messages, time)
    if not number or number < 1:
        raise BeaconError(f"there is no message {number}. They are numbered from 1.")
    if number > len(messages):
        why = f"the session has only {len(messages)} messages"
    else:
        unstable = messages[number - 1].why_unstable
        why = unstable and f"message {number} {unstable}"
    chosen = next((m for m in reversed(messages[:number]) if not m.why_unstable), None)
    if not chosen:
        raise BeaconError(
            f"{why}, and no complete reply comes before it. Choose a later point "
            "(`beacon handoff messages` lists them), or none for the whole session."
        )
    return Fork(chosen, len(messages), why and f"{why}; using {chosen.index}")


def as_of(history: History, fork: Fork | None) -> History:
    """Return the history without what came after the fork."""
    if not fork:
        return history
    return msgspec.structs.replace(history, events=history.events[: fork.message.end])


def _last_message_by(history: History, messages: list[Message], time: datetime) -> int:
    """Return the number of the last message that had ended by `time`."""
    if not history.has_times:
        raise BeaconError(
            f"{history.session.harness} records no times for its replies, so its sessions cannot "
            "be forked by time. Use --from-message."
        )
    reached = [message.index for message in messages if message.time <= time]
    if not reached:
        first = iso(messages[0].time)
        raise BeaconError(
            f"{iso(time)} is before the first message, at {first}. Give a later time."
        )
    return reached[-1]
