"""Writes each section of a brief, within the sizes that `Limits` sets."""

from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.todos import Todo, todo_lines
from .commits import commits_of, pull_requests_of
from .failures.paragraphs import Failures
from .history import History
from .markdown import both_ends, code, fenced, head, last, left_out, plural, stamp
from .plans import approved_plan
from .replies import part_answered
from .requests import Request, first_and_latest, most_important_first, requests_of
from .steps import last_steps, outcome, recent_step
from .stopping import events_of_turns, why_it_stopped
from .summaries import shortened_summary
from .timeline import Timeline
from .work import changed_files, relative, todo_list

_STEP_LENGTH = 1200
_NOT_RECENT_ACTIVITY = ("read", "tool", "to-dos", "summary")
_PAST_TENSE = {"create": "created", "modify": "modified", "delete": "deleted"}


class Limits(NamedTuple):
    """How many items, or how many characters, each part of a brief may have."""

    steps: int
    request_length: int = 65_536
    rule_room: int = 600
    requests: int = 100_000
    small_talk: int = 100_000
    reply_length: int = 500
    standing_length: int = 800
    message_length: int = 3000
    plan_length: int = 12_000
    commits: int = 20
    summary_length: int = 8000
    todo_length: int = 8000
    failures: int = 40
    files: int = 40
    commands: int = 12
    name_length: int = 300
    tree_lines: int = 10


class Sections:
    """A brief's sections. Each method returns paragraphs, or none if there is nothing to say.

    Fitting a brief to its size writes each section a dozen times, so the slow parts are cached.
    """

    def __init__(
        self, history: History, timeline: Timeline, root: str | None, most_steps: int
    ) -> None:
        self._history, self._timeline, self._root = history, timeline, root
        self._most_steps = most_steps
        self._fenced, self._summary = cache(fenced), cache(shortened_summary)
        self._label, self._in_reply_to = cache(_request_label), cache(_in_reply_to)
        self._summaries = timeline.of(ev.SUMMARY)
        self._requests = requests_of(timeline)
        self.lacks_text = history.lacks_text()
        self.request_count = len(self._requests)
        self.first_request, self._latest_request = first_and_latest(self._requests)
        self._failures = Failures(timeline, Limits(0).failures)
        self._files = changed_files(history.events)
        self._commands = history.of(ev.COMMAND)
        self._commits = commits_of(self._commands)
        self._pull_requests = pull_requests_of(history.events)
        self._plan = approved_plan(timeline)
        self._turn_events = events_of_turns(history)
        self._spoken = [e for e in self._turn_events if e.action in (ev.PROMPT, ev.MESSAGE)]

    def activity(self) -> str:
        failed = sum(command.failed for command in self._commands)
        prompts = sum(self._history.is_request(prompt) for prompt in self._history.of(ev.PROMPT))
        return (
            f"{plural(prompts, 'request')}, {plural(len(self._commands), 'command')} "
            f"({failed} failed), {plural(len(self._files), 'file')} changed"
        )

    def where_it_stood(self, limits: Limits) -> list[str]:
        first, latest = self.first_request, self._latest_request
        paragraphs = [
            f"This work came from {_session_name(key, limits)}, whose requests are not on this "
            "machine. Ask for the original task if the rest does not make it plain."
            for key in self._timeline.missing[:3]
        ]
        spoken = self._spoken
        said = next((e.message_text for e in reversed(spoken) if e.action == ev.MESSAGE), None)
        for label, request in (("First", first), ("Latest", None if latest is first else latest)):
            if request:
                text = request.shortened(limits.standing_length)
                paragraphs.append(
                    f"{label} request{self._origin(request.session, limits)}:\n{fenced(text)}"
                    + self._in_reply_to(request, limits.reply_length)
                )
        if said:
            paragraphs.append(
                f"Last agent message:\n{fenced(both_ends(said, limits.message_length))}"
            )
            if spoken[-1].action == ev.PROMPT:
                paragraphs.append("That was said before the last request, which has no answer yet.")
        return paragraphs + why_it_stopped(
            self._history, self._turn_events, limits.name_length, limits.plan_length
        )

    def requests(self, limits: Limits) -> list[str]:
        small_talk = sum(self._requests[at].is_small_talk for at in self._most_important[2:])
        count = min(limits.requests, len(self._requests) - max(small_talk - limits.small_talk, 0))
        paragraphs: list[str] = []
        is_alone = all(request.session == self._history.key for request in self._requests)
        session = self._history.key if is_alone else None
        for at in sorted(self._most_important[:count]):
            request = self._requests[at]
            if request.session != session:
                session = request.session
                which = "this" if session == self._history.key else "the earlier"
                paragraphs.append(f"### In {which} session, {_session_name(session, limits)}")
            shown = self._without_plan(request) if limits.plan_length else request
            text = self._fenced(shown.shortened(limits.request_length, limits.rule_room))
            reply = self._in_reply_to(request, limits.reply_length)
            paragraphs.append(f"{at + 1}\\.{self._label(request)}\n{text}{reply}")
        return paragraphs + left_out(len(self._requests) - count, "request")

    def plan(self, limits: Limits) -> list[str]:
        if not self._plan or not limits.plan_length:
            return []
        text, key, approval = self._plan
        return [
            f"The plan that the user approved{self._origin(key, limits)}{self._age(approval)}. "
            f"Some or all of it may be done:\n{fenced(both_ends(text, limits.plan_length))}"
        ]

    def todos(self, limits: Limits) -> list[str]:
        if not self._todos:
            return []
        key, todos = self._todos
        lines = todo_lines(todos)
        if len(lines) > limits.todo_length:
            lines = todo_lines(todo for todo in todos if todo.status != "completed")
        label = f"The to-do list as it last stood{self._origin(key, limits)}:"
        return [f"{label}\n{fenced(head(lines, limits.todo_length))}"] if lines else []

    def failures(self, limits: Limits) -> list[str]:
        return self._failures.paragraphs(
            limits.failures, 2 * limits.name_length, lambda key: self._origin(key, limits)
        )

    def summary(self, limits: Limits) -> list[str]:
        return [
            f"The newest compaction summary{self._origin(item.history.key, limits)}"
            f"{self._age(item.event)}:\n"
            + self._fenced(self._summary(item.event.message_text, limits.summary_length))
            for item in self._summaries[-1:]
            if item.event.message_text
        ]

    def files(self, limits: Limits) -> list[str]:
        lines = [
            f"- {code(relative(file.path, self._root), 400)}: "
            + ", ".join(_PAST_TENSE.get(operation, "changed") for operation in file.operations)
            + (f" ({file.changes} changes)" if file.changes > 1 else "")
            for file in last(self._files, limits.files)
        ]
        paragraphs = _as_paragraph(lines) + left_out(
            len(self._files) - limits.files, "earlier file"
        )
        if lines and self._root:
            paragraphs.insert(0, f"Paths are relative to {code(self._root, limits.name_length)}.")
        return paragraphs

    def commits(self, limits: Limits) -> list[str]:
        """List the newest commits, and then the newest pull requests."""
        paragraphs: list[str] = []
        for noun, unnamed, made in (
            ("commit", "(its hash was not printed)", self._commits),
            ("pull request", "(its address was not printed)", self._pull_requests),
        ):
            lines = [
                f"- {code(name) if name else unnamed} {code(title, 120) if title else ''}".rstrip()
                for name, title in last(made, limits.commits)
            ]
            paragraphs += _as_paragraph(lines and [f"{noun.capitalize()}s made:", *lines])
            paragraphs += left_out(len(made) - limits.commits, f"earlier {noun}")
        return paragraphs

    def commands(self, limits: Limits) -> list[str]:
        passes = self._failures.earlier_passes(
            min(limits.commands, len(self._commands)), lambda key: self._origin(key, limits)
        )
        return passes + _as_paragraph(
            [
                f"- {code(command)} ({ending})" + (f", {runs} times in a row" if runs > 1 else "")
                for command, ending, runs in last(self._runs, limits.commands)
            ]
        )

    def recent_activity(self, limits: Limits) -> list[str]:
        return list(last(self._steps, limits.steps))

    @cached_property
    def _todos(self) -> tuple[SessionKey, list[Todo]] | None:
        return todo_list(self._timeline.of(ev.TODO_LIST, ev.TODO_ITEM))

    @cached_property
    def _most_important(self) -> list[int]:
        return most_important_first(self._requests)

    @cached_property
    def _runs(self) -> list[tuple[str, str, int]]:
        runs = groupby((e.command or "(not stored)", outcome(e)) for e in self._commands)
        return [(*run, len(list(repeats))) for run, repeats in runs]

    @cached_property
    def _steps(self) -> list[str]:
        steps = last_steps(self._history.events, self._root, self._most_steps, _NOT_RECENT_ACTIVITY)
        return [recent_step(step, _STEP_LENGTH, self._history.has_times) for step in steps]

    def _without_plan(self, request: Request) -> Request:
        """Return the request without the text of the approved plan, which the brief gives once."""
        if not self._plan or self._plan.approval is not request.prompt:
            return request
        pointer = '[the approved plan, which is under "Open work"]'
        return replace(request, text=request.text.replace(self._plan.text, pointer))

    def _age(self, event: Event) -> str:
        """Return words that say how many requests came after the event."""
        if not self._history.has_times:
            return ""
        later = sum(request.prompt.timestamp > event.timestamp for request in self._requests)
        return f", {plural(later, 'request')} ago" if later else ""

    def _origin(self, key: SessionKey, limits: Limits) -> str:
        """Return words that name the session, or nothing if it is the brief's own."""
        return "" if key == self._history.key else f" (in {_session_name(key, limits)})"


def _session_name(key: SessionKey, limits: Limits) -> str:
    return " ".join(code(name, limits.name_length) for name in key)


def _request_label(request: Request) -> str:
    time = f" {stamp(request.time)}" if request.time else ""
    if request.hands_over:
        return f"{time} (it handed the work over; this brief replaces the one it names)"
    return f"{time} (made after the work had moved on)" if request.is_after_handoff else time


def _in_reply_to(request: Request, length: int) -> str:
    if not request.replies_to or not length:
        return ""
    answered = part_answered(request.text, request.replies_to, request.question, length)
    label = "In reply to" if request.question else "The agent had just said"
    return f"\n{label}: {code(answered, 2 * length)}"


def _as_paragraph(lines: list[str]) -> list[str]:
    return ["\n".join(lines)] if lines else []
