"""Defines a step, which is one thing that was said or done, and the words that describe it."""

from typing import Any, cast

import msgspec

from ...core.model import event as ev
from ...core.model.decoding import as_object
from ...core.model.event import Event
from ...core.model.text import one_line
from ..brief.markdown import head

_SPEECH = {
    ev.PROMPT: "user",
    ev.MESSAGE: "agent",
    ev.SUMMARY: "summary",
    ev.ERROR: "error",
    ev.REASONING: "thinking",
}
KINDS = _SPEECH | {
    ev.COMMAND: "command",
    ev.READ: "read",
    ev.MCP: "mcp",
    ev.TODO_LIST: "to-do",
    ev.TODO_ITEM: "to-do",
    ev.HANDOFF: "link",
    ev.REWOUND: "rewind",
    **dict.fromkeys((ev.INVOKED, ev.COMPLETED, ev.FAILED), "tool"),
}
_SHORTENED_LENGTH = 400
_TELLING_ARGUMENTS = (
    *("question", "description", "subject", "title", "query", "pattern", "url", "skill", "plan"),
    *("message", "prompt", "input"),
)


class Step(msgspec.Struct, gc=False):
    """One message, or one tool call with its result."""

    event: Event
    start: Event | None = None
    """The start of the call, if this is its result."""
    number: int = 0
    is_unfolded: bool = False
    is_marked: bool = False
    is_shortened: bool = False
    report: Event | None = None
    """A second report of the call's end, which may have the only account of what went wrong."""

    @property
    def kind(self) -> str:
        event = self.event
        if event.action == ev.MODIFIED:
            return event.file_operation or "modify"
        if event.action == ev.PROMPT and event.delegated:
            return "task"
        if event.action in (ev.INVOKED, ev.FAILED) and event.command:
            return "command"
        return KINDS.get(event.action, event.action)

    @property
    def label(self) -> str:
        kind = self.kind
        if kind == "command":
            return "$"
        return "•" if kind == "tool" else f"• {one_line(kind, 30)}"

    @property
    def speaker(self) -> str:
        kind = self.kind
        return kind if kind in ("user", "task", "summary", "error", "rewind") else "agent"

    @property
    def aside(self) -> str | None:
        """A remark that tells a thought, or a message that was undone, from ordinary ones."""
        return self.outcome or ("thinking" if self.event.action == ev.REASONING else None)

    @property
    def is_speech(self) -> bool:
        return self.event.action in _SPEECH

    @property
    def text(self) -> str | None:
        text = self.event.prompt_text or self.event.message_text
        return head(text, _SHORTENED_LENGTH) if text and self.is_shortened else text

    @property
    def tool_input(self) -> str | None:
        return self.event.tool_input or (self.start and self.start.tool_input)

    @property
    def outcome(self) -> str | None:
        """Say how the step went, unless it went well."""
        event = self.event
        if event.superseded:
            return "taken back"
        if event.action == ev.INVOKED:
            return "no result"
        if event.exit_code:
            return f"exit {event.exit_code}"
        return "failed" if event.failed and not self.is_speech else None

    @property
    def is_failure(self) -> bool:
        return bool(self.event.exit_code or self.event.failed) and not self.is_speech

    @property
    def output(self) -> str | None:
        """Return what the call gave back, with whatever its second report adds."""
        first, second = self.event.output or "", (self.report and self.report.output) or ""
        if first in second or second in first:
            return max(first, second, key=len) or self.event.output
        return f"{first}\n{second}"

    def subject(self, directory: str | None, *, is_brief: bool = True) -> str:
        """Say what the call was about. A path inside `directory` is relative to it.

        With `is_brief`, this stands for the whole call, and so has the gist of its arguments.
        """
        event, kind = self.event, self.kind
        inside = f"{directory}/"
        if kind == "command":
            command = event.command or "(not stored)"
            return command.removeprefix(f"cd {directory} && ") if is_brief else command
        if kind == "to-do":
            return _todo_summary(event.message_text or "")
        if kind == "link":
            return f"from {event.source_harness}/{event.source_session_id}"
        if kind == "rewind":
            return "the user went back to an earlier point"
        path = (event.file_path or "").removeprefix(inside)
        if event.action in (ev.READ, ev.MODIFIED):
            return path
        name = f"{event.mcp_server}.{event.mcp_tool}" if event.mcp_tool else event.tool_name
        gist = (_gist(self.tool_input) or self.text) if is_brief else None
        return f"{name or ''} {path or (gist or '').replace(inside, '')}".strip()

    def details(self) -> list[tuple[str, str]]:
        """Return the labelled texts of an unfolded call."""
        event = self.event
        texts = (
            ("input", _arguments(self.tool_input)),
            ("list", event.message_text if event.action != ev.TODO_ITEM else None),
            ("diff", event.diff),
            ("output", self.output),
        )
        return [(label, text) for label, text in texts if text and text.strip()]


def _todo_summary(text: str) -> str:
    items = [line.removeprefix("- ") for line in text.splitlines() if line.startswith("- [")]
    if len(items) < 2:
        return text.removeprefix("- ")
    done = sum(item.startswith("[completed]") for item in items)
    current = [item.partition("] ")[2] for item in items if item.startswith("[in_progress]")]
    return f"{done} of {len(items)} done" + "".join(f", now: {item}" for item in current[:1])


def _gist(tool_input: str | None) -> str | None:
    """Return the argument that best says what a call is for, or else all of them."""
    arguments = as_object(tool_input)
    while len(arguments) == 1 and isinstance(only := next(iter(arguments.values())), list):
        first = cast(list[Any], only)[:1]
        if not first or not isinstance(first[0], dict):
            break
        arguments = cast(dict[str, Any], first[0])
    texts = {name: value for name, value in arguments.items() if isinstance(value, str) and value}
    for name in _TELLING_ARGUMENTS:
        if name in texts:
            return texts[name]
    shown = (f"{name}={_value(value)}" for name, value in arguments.items() if value != "")
    return " ".join(shown) if arguments else tool_input


def _arguments(tool_input: str | None) -> str | None:
    """Write each argument on lines of its own, so that a plan or a script can be read."""
    arguments = as_object(tool_input)
    lines = (
        f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
        for name, value in arguments.items()
        for text in [_value(value)]
    )
    return "\n".join(lines) if arguments else tool_input


def _value(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
