"""Defines what `beacon show` prints, whatever the format."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from ...core.config.timezone import in_zone, zone, zone_name
from ...core.model.event import Session
from ...core.model.text import one_line, printable
from ...runtimes.names import title_of
from ..brief.markdown import plural
from .steps import Step

_MAX_RELATIVES = 10
_TITLE_LENGTH = 50

Role = Literal["before", "after", "parent", "subagent"]
_ROLE_LABELS = {"parent": "Parent", "before": "Earlier", "after": "Later", "subagent": "Subagent"}


class Relative(msgspec.Struct):
    """A session that is linked to the one on the page."""

    role: Role
    harness: str
    session_id: str
    title: str | None
    kind: str | None = None
    """The kind of link, such as continuation or fork."""
    evidence: str | None = None

    def __str__(self) -> str:
        how = ", by ".join(filter(None, (self.kind, self.evidence)))
        title = one_line(self.title or "", _TITLE_LENGTH)
        parts = (f"{self.harness}/{self.session_id}", how and f"({how})", title)
        return " ".join(filter(None, parts))


class Turn(NamedTuple):
    """The steps under one heading, or else a sentence about the steps that are left out here."""

    speaker: str
    heading: str
    steps: list[Step]
    gap: str = ""


class Page(msgspec.Struct, kw_only=True):
    """A session's header, and those of its steps that are shown."""

    session: Session
    origin: Literal["store", "transcript"]
    started_at: datetime | None
    updated_at: datetime | None
    has_times: bool
    relatives: list[Relative]
    notes: list[str]
    """What the reader should know about missing text."""
    steps: list[Step]
    total: int
    """How many steps the whole session has."""
    host: str | None = None
    """The machine that it ran on, if it was pulled from another."""

    @property
    def title(self) -> str:
        return self.session.title or "Untitled session"

    def header(self) -> Iterator[tuple[str, str]]:
        """Yield each label of the header with its value."""
        session = self.session
        yield "Session", session.session_id
        yield "Runtime", title_of(session.harness)
        if self.host:
            yield "Host", self.host
        if session.project and session.project != session.directory:
            yield "Project", session.project
        if session.directory:
            yield "Folder", session.directory
        if session.branch:
            yield "Branch", session.branch
        if (start := self.started_at) and (end := self.updated_at):
            start, end = in_zone(start), in_zone(end)
            until = f"{end:%H:%M}" if end.date() == start.date() else f"{end:%Y-%m-%d %H:%M}"
            yield "Time", f"{start:%Y-%m-%d %H:%M} to {until} {zone_name()}"
        for role, label in _ROLE_LABELS.items():
            listed = [str(each) for each in self.relatives if each.role == role]
            if (more := len(listed) - _MAX_RELATIVES) > 1:
                listed[_MAX_RELATIVES:] = [f"and {more} more, which --format json lists"]
            yield from ((label, text) for text in listed)

    def turns(self) -> Iterator[Turn]:
        """Yield each prompt, and all that the agent did until the next, under a heading."""
        turn, previous, day = None, 0, None
        shown_in = zone()
        for step in self.steps:
            speaker = step.speaker
            skipped = step.number - previous - 1
            if not turn or skipped or speaker != "agent" or turn.speaker != "agent":
                if turn:
                    yield turn
                if skipped:
                    yield _gap(skipped)
                time = in_zone(step.event.timestamp, shown_in)
                when = f"{time:%H:%M}" if time.date() == day else f"{time:%Y-%m-%d %H:%M}"
                heading = speaker.capitalize() + (f" · {when}" if self.has_times else "")
                turn, day = Turn(speaker, heading, []), time.date()
            turn.steps.append(step)
            previous = step.number
        if turn:
            yield turn
        if self.total > previous:
            yield _gap(self.total - previous)
        elif not self.total:
            yield Turn("", "", [], "This session has no messages or tool calls")


def _gap(count: int) -> Turn:
    return Turn("", "", [], f"{plural(count, 'step')} not shown")


def lines_of(text: str) -> list[str]:
    """Split a text into printable lines. A progress bar's carriage returns end lines too."""
    return printable(text.replace("\r\n", "\n").replace("\r", "\n")).strip("\n").splitlines()
