"""Formats a page as plain text. What a transcript says is indented, and only headings are not."""

import re
import textwrap
from collections.abc import Callable, Iterator
from itertools import groupby

from ...core.model.text import one_line
from .page import Page, lines_of
from .steps import Step

Style = Callable[[str, str], str]
"""A function that takes a text and its role, such as user or failure, and may add colour."""

MARK = ">>"
_FOLDED_WIDTH = 120
_LIST_MARKER = re.compile(r"\s*(?:[-*+] |\d+[.)] )?")
_DIFF_ROLES = {"+": "added", "-": "removed"}


def as_text(page: Page, width: int | None = None, style: Style | None = None) -> Iterator[str]:
    """Yield the page's lines. Messages are wrapped only if there is a `width`."""
    return _Writer(page, width, style or (lambda text, _: text)).lines()


class _Writer:
    def __init__(self, page: Page, width: int | None, style: Style) -> None:
        self._page, self._width, self._style = page, width, style

    def lines(self) -> Iterator[str]:
        page, style = self._page, self._style
        yield style(one_line(page.title), "title")
        for label, value in (*page.header(), *(("Note", note) for note in page.notes)):
            yield f"{style(f'{label:<9}', 'quiet')} {one_line(value)}"
        for turn in page.turns():
            yield ""
            if turn.heading:
                yield style(turn.heading, turn.speaker)
            if turn.gap:
                yield style(f"[{turn.gap}]", "quiet")
            runs = groupby(
                turn.steps, key=lambda s: s.number if s.is_speech or s.is_unfolded else 0
            )
            for count, (stands_alone, run) in enumerate(runs):
                if count:
                    yield ""
                if stands_alone:
                    yield from self._in_full(next(run))
                else:
                    yield from self._folded(run)

    def _folded(self, steps: Iterator[Step]) -> Iterator[str]:
        """Yield a line for each call, or for each run of calls that read the same."""
        directory = self._page.session.directory
        calls = ((step.label, step.subject(directory), step.outcome) for step in steps)
        for (label, subject, outcome), same in groupby(calls):
            times = f" ({count} times)" if (count := len(list(same))) > 1 else ""
            taken = len(f"   {label} {times}") + (len(f"  [{outcome}]") if outcome else 0)
            room = max((self._width or _FOLDED_WIDTH) - taken, 20)
            line = f"{label} {one_line(subject[: room * 8], room)}".rstrip() + times
            yield f"   {self._style(line, 'quiet')}{self._outcome(outcome)}"

    def _outcome(self, outcome: str | None) -> str:
        return f"  {self._style(f'[{outcome}]', 'error')}" if outcome else ""

    def _in_full(self, step: Step) -> Iterator[str]:
        lines = self._speech(step) if step.is_speech else self._call(step)
        for at, line in enumerate(lines):
            margin = self._style(MARK, "mark") if step.is_marked and not at else "  "
            yield f"{margin} {line}" if line or not at else ""

    def _speech(self, step: Step) -> Iterator[str]:
        if step.aside:
            yield self._style(f"({step.aside})", "quiet")
        is_code = False
        room = max((self._width or 0) - 3, 20)
        for line in lines_of(step.text or "(the text is not stored)"):
            is_code ^= line.lstrip().startswith("```")
            if not self._width or is_code or len(line) <= room or line.startswith("|"):
                yield line
            else:
                marker = _LIST_MARKER.match(line)
                indent = " " * min(marker.end() if marker else 0, room // 2)
                yield from textwrap.wrap(
                    line,
                    room,
                    subsequent_indent=indent,
                    break_long_words=False,
                    break_on_hyphens=False,
                )

    def _call(self, step: Step) -> Iterator[str]:
        style = self._style
        first, *rest = lines_of(step.subject(self._page.session.directory, is_brief=False)) or [""]
        yield style(f"{step.label} {first}".rstrip(), "call") + self._outcome(step.outcome)
        yield from (f"  {style(line, 'call')}" for line in rest)
        details = step.details()
        for label, text in details:
            if len(details) > 1 or label == "input":
                yield f"  {style(f'{label}:', 'quiet')}"
            for line in lines_of(text):
                role = _DIFF_ROLES.get(line[:1]) if label == "diff" else None
                yield f"  │ {style(line, role) if role else line}".rstrip()
