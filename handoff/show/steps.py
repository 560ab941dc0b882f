"""Folds a session's events into steps, with one step for each thing that was said or done."""

import re
from collections.abc import Sequence
from typing import Any, cast

import msgspec

from ...core.model import event as ev
from ...core.model.decoding import as_object
from ...core.model.event import Event
from ...core.model.text import one_line

_SPEECH = {
    ev.PROMPT: "user",
    ev.MESSAGE: "agent",
    ev.SUMMARY: "summary",
    ev.ERROR: "error",
    ev.REASONING: "thinking",
}
_KINDS = _SPEECH | {
    ev.COMMAND: "command",
    ev.READ: "read",
    ev.MCP: "mcp",
    ev.TODO_LIST: "to-do",
    ev.TODO_ITEM: "to-do",
    ev.HANDOFF: "link",
    ev.REWOUND: "rewind",
    **dict.fromkeys((ev.INVOKED, ev.COMPLETED, ev.FAILED), "tool"),
}
_RESULTS = {ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP, ev.COMPLETED, ev.FAILED}
_VAGUE_RESULTS = {ev.COMPLETED, ev.FAILED, ev.READ}
"""These add nothing to a call that is also reported as a command, a change or an MCP call."""
_SCRIPT_TOOL = "exec"
"""Codex's tool that runs a script. The calls that the script makes are reported too."""
_TELLING_ARGUMENTS = (
    *("question", "description", "subject", "title", "query", "pattern", "url", "skill", "plan"),
    *("message", "prompt", "input"),
)
_TODO_ITEM = re.compile(r"(- \[\w+\] )(#\S+) ?(.*)")


class Step(msgspec.Struct, gc=False):
    """One message, or one tool call with its result."""

    event: Event
    start: Event | None = None
    """The start of the call, if this is its result."""
    number: int = 0
    is_unfolded: bool = False
    is_marked: bool = False

    @property
    def kind(self) -> str:
        event = self.event
        if event.action == ev.MODIFIED:
            return event.file_operation or "modify"
        if event.action == ev.PROMPT and event.delegated:
            return "task"
        if event.action in (ev.INVOKED, ev.FAILED) and event.command:
            return "command"
        return _KINDS.get(event.action, event.action)

    @property
    def label(self) -> str:
        kind = self.kind
        return "$" if kind == "command" else one_line(kind, 30)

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
        return self.event.prompt_text or self.event.message_text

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

    def subject(self, directory: str | None, *, is_brief: bool = True) -> str:
        """Say what the call was about. A path inside `directory` is relative to it.

        With `is_brief`, this stands for the whole call, and so has the gist of its arguments.
        """
        event, kind = self.event, self.kind
        if kind == "command":
            return event.command or "(not stored)"
        if kind == "to-do":
            return _todo_summary(event.message_text or "")
        if kind == "link":
            return f"from {event.source_harness}/{event.source_session_id}"
        if kind == "rewind":
            return "the user went back to an earlier point"
        inside = f"{directory}/"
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
            ("output", event.output),
        )
        return [(label, text) for label, text in texts if text and text.strip()]


def steps_of(events: Sequence[Event], *, whole: bool, marked: Event | None = None) -> list[Step]:
    """Return the steps, each at the place of its result. `marked` is one of the events.

    Without `whole`, thinking is left out, and so is a script if the calls that it made are there.
    """
    steps: list[Step] = []
    starts: dict[str | None, Step] = {}
    plain_calls = {e.call_id for e in events if e.action in _RESULTS - _VAGUE_RESULTS} - {None}
    told: set[str | None] = set()
    """The calls that another step already tells of."""
    script = previous = None
    for event in events:
        action, call = event.action, event.call_id or event.tool_name
        if event is not marked and _is_left_out(event, whole):
            continue
        step = Step(event, is_marked=event is marked)
        if action == ev.INVOKED:
            starts[call] = step
            script = call if event.tool_name == _SCRIPT_TOOL else script
        elif action in _RESULTS:
            if start := starts.get(call):
                step.start, start.number = start.event, -1
            elif script and not whole:
                told.add(script)
            script = None if call == script else script
        elif action in (ev.TODO_LIST, ev.TODO_ITEM) and previous and previous.call_id:
            if previous.timestamp == event.timestamp:
                told.add(previous.call_id)
        steps.append(step)
        previous = event

    def is_repeat(event: Event) -> bool:
        if event.action in _VAGUE_RESULTS and event.call_id in plain_calls:
            # A failure may have the only account of what went wrong.
            return not (whole and event.output and event.action == ev.FAILED)
        return event.action == ev.COMPLETED and event.call_id in told

    kept = [
        step for step in steps if step.is_marked or (step.number == 0 and not is_repeat(step.event))
    ]
    for number, step in enumerate(kept, 1):
        step.number, step.is_unfolded = number, whole or step.is_marked
    _name_todo_items(kept)
    return kept


def _is_left_out(event: Event, whole: bool) -> bool:
    if event.action in _KINDS:
        return event.action == ev.HANDOFF or (event.action == ev.REASONING and not whole)
    return event.category in ("session", "metric")


def counterpart(wanted: Event, events: Sequence[Event]) -> Event | None:
    """Return the event that shows what `wanted` reports, such as the result of its call."""
    same = [event for event in events if event.fact_id == wanted.fact_id]
    if not same and wanted.road:
        same = _likely_duplicates(wanted, events)
    event = same[0] if same else wanted
    if event.call_id and event.action in (ev.INVOKED, ev.READ):
        results = [e for e in events if e.call_id == event.call_id and e.action in _RESULTS]
        if results:
            return min(results, key=lambda result: result.action in _VAGUE_RESULTS)
    return same[0] if same else None


def _likely_duplicates(wanted: Event, events: Sequence[Event]) -> list[Event]:
    """Return a better channel's reports of the same thing under another id, the nearest first."""
    if wanted.call_id and (same := [e for e in events if e.call_id == wanted.call_id]):
        return sorted(same, key=lambda event: event.action != wanted.action)
    fields = ("action", "prompt_text", "message_text", "command", "file_path")
    known = [(name, value) for name in fields if (value := getattr(wanted, name))]
    same = [
        event
        for event in events
        if event.road < wanted.road and all(getattr(event, name) == value for name, value in known)
    ]
    time = wanted.timestamp.replace(tzinfo=None)
    return sorted(same, key=lambda event: abs(event.timestamp.replace(tzinfo=None) - time))


def _name_todo_items(steps: list[Step]) -> None:
    """Add its name to each update of a to-do item that gives only the item's number."""
    names: dict[str, str] = {}
    for event in (step.event for step in steps if step.event.action == ev.TODO_ITEM):
        if item := _TODO_ITEM.match(event.message_text or ""):
            names[item[2]] = item[3] or names.get(item[2], "")
            event.message_text = f"{item[1]}{item[2]} {names[item[2]]}".rstrip()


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
