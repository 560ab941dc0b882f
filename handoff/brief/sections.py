"""The brief's sections, each at a size that `Limits` sets."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from ...core import event as ev
from ...core.event import Event
from ...core.todos import Todo, todo_lines
from .history import Earlier, History
from .markdown import both_ends, code, fenced, head, stamp
from .requests import Request, first_and_latest, most_telling, requests_of, shortened
from .steps import Step, outcome, recent_step, steps_of
from .work import changed_files, failure_lines, open_failures, todo_list

T = TypeVar("T")

_ENDINGS = (ev.PROMPT, ev.MESSAGE, ev.INVOKED, ev.ERROR)
_STEP_LENGTH = 1200
_NOT_RECENT_ACTIVITY = ("read", "tool", "to-dos", "summary")
_PAST_TENSE = {"create": "created", "modify": "modified", "delete": "deleted"}


class Limits(NamedTuple):
    steps: int
    request_length: int = 65_536
    requests: int = 100_000
    standing_length: int = 800
    summary_length: int = 8000
    todo_length: int = 8000
    failures: int = 12
    files: int = 40
    commands: int = 12


class Sections:
    """Each method gives a section's paragraphs, and none if there is nothing to say."""

    def __init__(self, history: History, earlier: Sequence[Earlier]) -> None:
        self._history, self._earlier = history, earlier
        self._requests = requests_of(history, earlier)
        self.request_count = len(self._requests)
        self._first_and_latest = first_and_latest(self._requests, history)
        self._failures = open_failures(history.events)
        self._files = changed_files(history.events)
        self._commands = history.of(ev.COMMAND)

    def activity(self) -> str:
        failed = sum(command.failed for command in self._commands)
        return (
            f"{len(self._history.of(ev.PROMPT))} requests, {len(self._commands)} commands "
            f"({failed} failed), {len(self._files)} files changed"
        )

    def where_it_stood(self, limits: Limits) -> list[str]:
        first, latest = self._first_and_latest
        paragraphs = [
            f"This work came from {_session(hop.key)}, which is not on this machine. Its requests "
            "are missing here: ask for the original task if the rest does not make it plain."
            for hop in self._earlier[:3]
            if not hop.history
        ]
        for label, request in (("First", first), ("Latest", latest if latest != first else None)):
            if request:
                is_own = request.session == self._history.key
                origin = "" if is_own else f" (in {_session(request.session)})"
                text = shortened(request.text, limits.standing_length)
                paragraphs.append(f"{label} request{origin}:\n{fenced(text)}")
        if said := self._last_text(ev.MESSAGE):
            paragraphs.append(
                f"Last agent message:\n{fenced(both_ends(said, limits.standing_length))}"
            )
        spoken = (e for e in reversed(self._history.events) if e.action in _ENDINGS)
        if (last := next(spoken, None)) and last.action == ev.ERROR and last.message_text:
            paragraphs.append(f"It stopped on an error: {code(last.message_text)}")
        return paragraphs

    def requests(self, limits: Limits) -> list[str]:
        is_all = limits.requests >= len(self._requests)
        kept = None if is_all else most_telling(self._requests, limits.requests)
        paragraphs: list[str] = []
        session = None if self._earlier else self._history.key
        for at, request in enumerate(self._requests):
            if kept is not None and at not in kept:
                continue
            if request.session != session:
                session = request.session
                which = "this" if session == self._history.key else "the earlier"
                paragraphs.append(f"### In {which} session, {_session(session)}")
            text = shortened(request.text, limits.request_length)
            paragraphs.append(f"{at + 1}\\.{_remark(request)}\n{fenced(text)}")
        return paragraphs + _left_out(len(self._requests) - limits.requests, "requests")

    def todos(self, limits: Limits) -> list[str]:
        if not self._todos:
            return []
        history, todos = self._todos
        lines = todo_lines(todos)
        if len(lines) > limits.todo_length:
            lines = todo_lines(todo for todo in todos if todo.status != "completed")
        origin = "" if history is self._history else f", in {_session(history.key)}"
        label = f"The to-do list as it last stood{origin}:"
        return [f"{label}\n{fenced(head(lines, limits.todo_length))}"] if lines else []

    def failures(self, limits: Limits) -> list[str]:
        paragraphs = [
            f"Still failing: {code(event.command or '')} ({outcome(event)})"
            + (f"\n{fenced(lines)}" if lines else "")
            for event, lines in _last(self._failure_lines, limits.failures)
        ]
        return _left_out(len(self._failures) - limits.failures, "older failures") + paragraphs

    def summary(self, limits: Limits) -> list[str]:
        text = both_ends(self._last_text(ev.SUMMARY), limits.summary_length)
        return [f"The newest compaction summary:\n{fenced(text)}"] if text else []

    def files(self, limits: Limits) -> list[str]:
        lines = [
            f"- {code(file.path, 400)}: "
            + ", ".join(_PAST_TENSE.get(operation, "changed") for operation in file.operations)
            + (f" ({file.changes} changes)" if file.changes > 1 else "")
            for file in _last(self._files, limits.files)
        ]
        return _listed(lines) + _left_out(len(self._files) - limits.files, "files changed earlier")

    def commands(self, limits: Limits) -> list[str]:
        recent = _last(self._commands, limits.commands)
        return _listed([f"- {code(e.command or '(not stored)')} ({outcome(e)})" for e in recent])

    def recent_activity(self, limits: Limits) -> list[str]:
        has_times = self._history.has_times
        return [recent_step(s, _STEP_LENGTH, has_times) for s in _last(self._steps, limits.steps)]

    @cached_property
    def _todos(self) -> tuple[History, list[Todo]] | None:
        """This session's list, or else that of the nearest earlier one that has any."""
        hops = (hop.history for hop in reversed(self._earlier) if hop.history)
        lists = ((history, todo_list(history.events)) for history in (self._history, *hops))
        return next(((history, todos) for history, todos in lists if todos is not None), None)

    @cached_property
    def _steps(self) -> list[Step]:
        return [s for s in steps_of(self._history.events) if s.kind not in _NOT_RECENT_ACTIVITY]

    @cached_property
    def _failure_lines(self) -> list[tuple[Event, str]]:
        newest = _last(self._failures, Limits(0).failures)
        return [(event, failure_lines(event.output or "")) for event in newest]

    def _last_text(self, action: str) -> str:
        texts = (e.message_text for e in reversed(self._history.events) if e.action == action)
        return next(texts, None) or ""


def _session(key: tuple[str, str]) -> str:
    return f"{code(key[0])} {code(key[1])}"


def _remark(request: Request) -> str:
    time = f" {stamp(request.time)}" if request.time else ""
    if request.hands_over:
        return f"{time} (it only handed the work over; this brief replaces the one it names)"
    return f"{time} (made after the work had moved on)" if request.is_after_handoff else time


def _last(items: Sequence[T], count: int) -> Sequence[T]:
    return items[-count:] if count else []


def _listed(lines: list[str]) -> list[str]:
    return ["\n".join(lines)] if lines else []


def _left_out(count: int, what: str) -> list[str]:
    return [f"Left out for room: {count} {what}."] if count > 0 else []
