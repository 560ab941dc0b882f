"""Folds a session's events into steps, so that each message and each call appears once."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...core.model import event as ev
from ...core.model.event import Event
from .steps import KINDS, Step

_RESULTS = {ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP, ev.COMPLETED, ev.FAILED}
_VAGUE_RESULTS = {ev.COMPLETED, ev.FAILED, ev.READ}
"""These add nothing to a call that is also reported as a command, a change or an MCP call."""
_PLAIN_RESULTS = _RESULTS - _VAGUE_RESULTS
_SCRIPT_TOOL = "exec"
"""Codex's tool that runs a script. The calls that the script makes are reported too."""
_TODO_ITEM = re.compile(r"(- \[\w+\] )(#\S+) ?(.*)")


def steps_of(events: Sequence[Event], *, whole: bool, marked: Event | None = None) -> list[Step]:
    """Return the steps, each at the place of its result. `marked` is one of the events.

    Without `whole`, thinking is left out, and so is a script if the calls that it made are there.
    """
    shown = [event for event in events if event is marked or not _is_left_out(event, whole)]
    starts = _starts_of_results(shown)
    answered = {start.event_id for start in starts.values()}
    plain_calls = {event.call_id for event in shown if event.action in _PLAIN_RESULTS} - {None}
    failed_calls = {e.call_id for e in shown if e.failed and e.action in _PLAIN_RESULTS} - {None}
    told = _todo_calls(shown) | (set[str]() if whole else _scripts_with_calls(shown, starts))

    def is_repeat(event: Event) -> bool:
        if event.action in _VAGUE_RESULTS and event.call_id in plain_calls:
            return event.action != ev.FAILED or event.call_id in failed_calls
        is_told = event.action == ev.COMPLETED and event.call_id in told
        return is_told or event.event_id in answered

    kept = (event for event in shown if event is marked or not is_repeat(event))
    steps = [
        Step(event, starts.get(event.event_id), number, whole or event is marked, event is marked)
        for number, event in enumerate(kept, 1)
    ]
    failures = {event.call_id: event for event in shown if event.action == ev.FAILED}
    for step in steps:
        if step.event.call_id in failed_calls and step.event.action in _PLAIN_RESULTS:
            step.report = failures.get(step.event.call_id)
    _name_todo_items(steps)
    return steps


def _starts_of_results(events: Sequence[Event]) -> dict[str, Event]:
    """Map each result's id to its call's start. Where ids do not join them, the tool does."""
    by_id = {e.call_id: e for e in events if e.action == ev.INVOKED and e.call_id}
    ended = {event.call_id for event in events if event.action in _RESULTS} - {None}
    waiting: dict[tuple[str | None, ...], Event] = {}
    starts: dict[str, Event] = {}
    for event in events:
        call = event.tool_name, event.command, event.file_path
        if event.action == ev.INVOKED and event.call_id not in ended:
            waiting[call] = event
        elif event.action in _RESULTS:
            # A command or an edit with an id of its own is a second try, and not the first's end.
            is_loose = not event.call_id or event.action == ev.COMPLETED
            if start := by_id.get(event.call_id or "") or (is_loose and waiting.pop(call, None)):
                starts[event.event_id] = start
    return starts


def _todo_calls(events: Sequence[Event]) -> set[str]:
    """Return the calls that changed the to-do list. The change has no call id, but comes next."""
    return {
        call.call_id
        for call, change in pairwise(events)
        if change.action in (ev.TODO_LIST, ev.TODO_ITEM)
        if call.call_id and call.timestamp == change.timestamp
    }


def _scripts_with_calls(events: Sequence[Event], starts: dict[str, Event]) -> set[str]:
    """Return the scripts during which a result came that has no start of its own."""
    found: set[str] = set()
    script = None
    for event in events:
        if event.tool_name == _SCRIPT_TOOL:
            script = event.call_id if event.action == ev.INVOKED else None
        elif script and event.action in _RESULTS and event.event_id not in starts:
            found.add(script)
    return found


def _is_left_out(event: Event, whole: bool) -> bool:
    if event.action in KINDS:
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
    if event.call_id and event.action == ev.FAILED:
        for other in events:
            if other.call_id == event.call_id and other.failed and other.action in _PLAIN_RESULTS:
                return other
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


def is_unnamed_todo_item(event: Event) -> bool:
    """Return whether the event gives only the item's number, so that folding adds its name."""
    item = _TODO_ITEM.match(event.message_text or "")
    return bool(item and not item[3])


def _name_todo_items(steps: list[Step]) -> None:
    """Add its name to each update of a to-do item that gives only the item's number."""
    names: dict[str, str] = {}
    for event in (step.event for step in steps if step.event.action == ev.TODO_ITEM):
        if item := _TODO_ITEM.match(event.message_text or ""):
            names[item[2]] = item[3] or names.get(item[2], "")
            event.message_text = f"{item[1]}{item[2]} {names[item[2]]}".rstrip()
