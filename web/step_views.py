"""Prepares steps for the session's page: the line that stands for each, and its body as HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from ..core.model import event as ev
from ..core.model.text import one_line
from ..handoff.show.page import lines_of
from ..handoff.show.steps import Step
from .markup.client import render
from .markup.jobs import Job, Result
from .markup.marks import hides_a_match, marked

_PAGE_SECONDS = 0.08
_STEP_SECONDS = 0.3
_PAGE_CHARACTERS = 150_000
_MESSAGE_CHARACTERS = 16_000
"""A longer message is rendered only when the reader scrolls to it."""
_PREVIEW_CHARACTERS = 1500
_LINE_CHARACTERS = 240
_COMMAND_LINES = 5
_FOLDED_SPEECH = (ev.REASONING, ev.SUMMARY)
_LANGUAGES = {"command": "bash", "diff": "diff"}


class Section(NamedTuple):
    """One part of a step's body, such as a message or a command's output."""

    label: str
    html: Markup
    is_plain: bool = False
    """Whether this is a message that is shown as it was typed."""


class StepView(NamedTuple):
    step: Step
    is_message: bool
    line: Markup
    """What stands for the step while it is folded."""
    body: list[Section]
    body_url: str | None
    """Where the page gets the body, if the step has one that is missing or unfinished."""


def views_of(
    steps: Sequence[Step], directory: str | None, patterns: Sequence[Any]
) -> list[StepView]:
    """Render the marked step in full, and as many messages as there is time for."""
    jobs: dict[int, Job] = {}
    room = _PAGE_CHARACTERS
    for step in steps:
        size = len(step.text or "")
        if _is_message(step) and not step.is_marked and size <= min(room, _MESSAGE_CHARACTERS):
            jobs[step.number], room = _jobs_of(step)["message"], room - size
    results = dict(zip(jobs, render(list(jobs.values()), _PAGE_SECONDS), strict=True))
    views: list[StepView] = []
    for step in steps:
        is_message = _is_message(step)
        line = "" if is_message else _line(step, directory)
        html, body, is_unfinished = escape(line), [], False
        if step.is_marked:
            html, body = marked(html, patterns), body_of(step, patterns)
        elif is_message:
            result = results.get(step.number, Result(is_late=True))
            body, is_unfinished = [_message_so_far(step, result)], result.is_late
        else:
            is_unfinished = _has_more_than(line, step)
        url = _body_url(step) if is_unfinished else None
        views.append(StepView(step, is_message, Markup(html), body, url))
    return views


def body_of(step: Step, patterns: Sequence[Any] = ()) -> list[Section]:
    """Render all that the step holds, with the matches of the patterns marked."""
    jobs = _jobs_of(step)
    if (path := jobs.get("path")) and len(path.text) <= _LINE_CHARACTERS // 2:
        # The step's line has the path, but a search may have found the folders that it leaves out.
        is_found = any(pattern.search(path.text.encode()) for pattern in patterns)
        jobs = jobs if is_found else {label: job for label, job in jobs.items() if job is not path}
    sections: list[Section] = []
    results = render(list(jobs.values()), _STEP_SECONDS)
    for (label, job), result in zip(jobs.items(), results, strict=True):
        html = result.html
        if html and patterns and hides_a_match(html, job.text, patterns):
            html = None
        shown = html or escape(job.text)
        shown = marked(shown, patterns) if patterns else shown
        sections.append(Section(label, Markup(shown), not html))
    return sections


def _is_message(step: Step) -> bool:
    return step.is_speech and step.event.action not in _FOLDED_SPEECH


def _jobs_of(step: Step) -> dict[str, Job]:
    if step.is_speech:
        return {"message": Job(_clean(step.text or "(the text is not stored)"), "markdown")}
    event = step.event
    item = event.message_text if event.action == ev.TODO_ITEM else None
    texts = [("command", event.command), ("path", event.file_path), ("item", item), *step.details()]
    return {
        label: Job(_clean(text), "code", _LANGUAGES.get(label, "")) for label, text in texts if text
    }


def _message_so_far(step: Step, result: Result) -> Section:
    if result.html:
        return Section("message", Markup(result.html))
    text = step.text or "(the text is not stored)"
    if result.is_late and len(text) > _PREVIEW_CHARACTERS:
        text = f"{text[:_PREVIEW_CHARACTERS]}…"
    return Section("message", Markup(escape(_clean(text))), is_plain=True)


def _line(step: Step, directory: str | None) -> str:
    text = (step.text or "") if step.is_speech else step.subject(directory)
    start = text[: _LINE_CHARACTERS * 4]
    if step.kind != "command":
        return one_line(start.replace("**", "") if step.is_speech else start, _LINE_CHARACTERS // 2)
    lines = lines_of(start)
    shown = "\n".join(lines[:_COMMAND_LINES])[:_LINE_CHARACTERS]
    return shown if shown == "\n".join(lines) and start == text else f"{shown}…"


def _has_more_than(line: str, step: Step) -> bool:
    event = step.event
    texts = (step.tool_input, step.output, event.diff, step.text)
    is_cut = line.endswith("…") or bool(event.command and event.command.strip() != line.strip())
    return is_cut or any(text and not text.isspace() for text in texts)


def _body_url(step: Step) -> str:
    parts = {"start": step.start, "report": step.report}
    query = urlencode({name: event.event_id for name, event in parts.items() if event})
    return f"/api/step/{step.event.event_id}?{query}"


def _clean(text: str) -> str:
    return "\n".join(lines_of(text))
