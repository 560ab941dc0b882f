"""Turns events into the steps that a brief shows, such as a command with its output."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event
from .markdown import both_ends, code, fenced, stamp
from .messages import Message
from .work import relative

_RESULT_LENGTH = 300
_SPEECH_KINDS = {
    ev.PROMPT: "user",
    ev.MESSAGE: "assistant",
    ev.ERROR: "error",
    ev.SUMMARY: "summary",
}


class Step(NamedTuple):
    """One thing that was said or done, with a one-line `head` and a longer `body`."""

    event: Event
    kind: str
    head: str
    body: str

    @property
    def is_speech(self) -> bool:
        return self.event.action in _SPEECH_KINDS or self.kind == "to-dos"


def outcome(command: Event) -> str:
    """Describe how a command ended."""
    if command.exit_code is None:
        return "failed" if command.failed else "exit code unknown"
    return f"exit {command.exit_code}"


def steps_of(events: Sequence[Event], root: str | None = None) -> list[Step]:
    """Return all steps but thinking and bookkeeping, with files' paths relative to `root`.

    A command that only reads a file is a read.
    """
    return list(_each_step(events, root))


def last_steps(
    events: Sequence[Event], root: str | None, count: int, without: Collection[str]
) -> list[Step]:
    """Return the last `count` steps that are not of the kinds in `without`."""
    newest_first = (step for step in _each_step(events[::-1], root) if step.kind not in without)
    return list(islice(newest_first, min(count, len(events))))[::-1]


def _each_step(events: Sequence[Event], root: str | None) -> Iterator[Step]:
    answered = {event.call_id for event in events if event.action != ev.INVOKED}
    reads = {event.call_id for event in events if event.action == ev.READ}
    steps = (_step(e, e.call_id in answered, e.call_id in reads, root) for e in events)
    return (step for step in steps if step and (step.head or step.body))


def _step(event: Event, is_answered: bool, reads: bool, root: str | None) -> Step | None:
    action, output = event.action, event.output or ""
    path = relative(event.file_path or "", root)
    subject = event.command or path or event.tool_input or ""
    tool = f"{event.tool_name or ''} {subject}".strip()
    if action in _SPEECH_KINDS:
        return Step(event, _SPEECH_KINDS[action], "", event.prompt_text or event.message_text or "")
    if action == ev.INTERRUPTED:
        return Step(event, "interruption", "", "The user stopped the turn.")
    if action in (ev.TODO_LIST, ev.TODO_ITEM):
        return Step(event, "to-dos", "", event.message_text or "")
    if action == ev.COMMAND:
        return Step(event, "read" if reads else "command", event.command or "(not stored)", output)
    if action == ev.READ and event.fidelity == "observed":
        return Step(event, "read", path, output)
    if action == ev.MODIFIED:
        return Step(event, "file", f"{event.file_operation} {path}", event.diff or "")
    if action == ev.MCP and not event.failed:
        return Step(event, "mcp", f"{event.mcp_server} {event.mcp_tool} {subject}", output)
    if action == ev.FAILED:
        return Step(event, "tool failure", tool, output)
    if action == ev.INVOKED and not is_answered:
        return Step(event, "unfinished call", tool, "")
    return Step(event, "tool", tool, output) if action == ev.COMPLETED and output else None


def recent_step(step: Step, length: int, has_times: bool) -> str:
    """Format one step for the "Recent activity" section."""
    title = f"{step.kind}: {_head(step, 200)}" if step.head else step.kind
    time = f" · {stamp(step.event.timestamp)}" if has_times else ""
    body = f"\n\n{fenced(both_ends(step.body, length))}" if step.body.strip() else ""
    return f"### {title}{time}{body}"


def message_parts(
    message: Message, has_times: bool, room: int | None, root: str | None
) -> list[str]:
    """Format a heading and each step. Without `room`, results are cut and reads are only named."""
    whole = room is not None
    time = f" · {stamp(message.time)}" if has_times else ""
    parts = [f"### {message.index}. {message.role} [msg {message.id}]{time}"]
    for step in steps_of(message.events, root):
        body = step.body
        if not whole and not step.is_speech:
            body = "" if step.kind == "read" else both_ends(body, _RESULT_LENGTH)
        elif room and len(body) > room // 4 and len(body.encode()) > room * 0.9:
            # The whole body would not fit, and everything before it would then be dropped too.
            body = both_ends(body, room // 16)
        label = "" if step.kind == message.role else f"{step.kind}:"
        line = f"{label} {_head(step, 65_536 if whole else 1000)}" if step.head else label
        parts.append("\n".join(filter(None, [line, body.strip() and fenced(body)])))
    return parts


def _head(step: Step, length: int) -> str:
    ending = f" ({outcome(step.event)})" if step.event.action == ev.COMMAND else ""
    return code(step.head, length) + ending
