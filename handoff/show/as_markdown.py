"""Formats a page as Markdown, in which a transcript's text can never add to the structure.

A message is a block quote. It keeps its emphasis, lists, tables and code, while its headings, HTML,
links and images are escaped. Everything that a tool was given or returned is code.
"""

import re
from collections.abc import Iterator

from ...core.model.text import one_line
from ..brief.markdown import code, fenced
from .page import Page, lines_of
from .steps import Step

_FOLDED_LENGTH = 120
_FENCE = re.compile(r"\s*(`{3,})[^`]*")
# A table splits a code span at `|`, so a span that has one is escaped like other text.
_CODE_OR_SYNTAX = re.compile(r"((?<!`)`[^`|]+`(?!`))|[\\`<\[#~&]")
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"^([\s>]*)(?=[=-]+\s*$)")
_PUNCTUATION = re.compile(r"[\\`*_<\[#~&|]")


def as_markdown(page: Page) -> Iterator[str]:
    """Yield the page, a line or a block at a time."""
    yield f"# {_literal(page.title)}\n"
    yield from (f"- **{label}:** {_literal(value)}" for label, value in page.header())
    yield from (f"- **Note:** {note}" for note in page.notes)
    for turn in page.turns():
        if turn.heading:
            yield f"\n## {turn.heading}"
        if turn.gap:
            yield f"\n*{turn.gap}*"
        is_in_list = False
        for step in turn.steps:
            if step.is_speech or step.is_unfolded:
                is_in_list = False
                yield from (f"\n{block}" for block in _blocks(step, page.session.directory))
            else:
                line = _call(step, step.subject(page.session.directory), _FOLDED_LENGTH)
                yield f"- {line}" if is_in_list else f"\n- {line}"
                is_in_list = True


def _blocks(step: Step, directory: str | None) -> Iterator[str]:
    if step.is_marked:
        yield "**▶ The step that you asked for:**"
    if step.is_speech:
        if step.aside:
            yield f"*({step.aside})*"
        lines = _message(lines_of(step.text or "(the text is not stored)"))
        yield "\n".join(f"> {line}".rstrip() for line in lines)
        return
    subject = "\n".join(lines_of(step.subject(directory, is_brief=False)))
    if subject == one_line(subject, _FOLDED_LENGTH):
        yield _call(step, subject, _FOLDED_LENGTH)
    else:
        yield from (_call(step, "", 0), fenced(subject))
    yield from (fenced("\n".join(lines_of(text))) for _, text in step.details())


def _call(step: Step, subject: str, length: int) -> str:
    parts = (
        f"**{_literal(step.kind)}**",
        subject and code(subject, length),
        step.outcome and f"({step.outcome})",
    )
    return " ".join(filter(None, parts))


def _message(lines: list[str]) -> Iterator[str]:
    """Yield a message's lines, with each code block fenced anew and so surely closed."""
    remaining = iter(lines)
    for line in remaining:
        if opening := _FENCE.fullmatch(line):
            inside: list[str] = []
            for line in remaining:
                if line.strip().startswith(opening[1]) and not line.strip().strip("`"):
                    break
                inside.append(line)
            yield from ("", *fenced("\n".join(inside)).split("\n"), "")
        elif heading := _HEADING.fullmatch(line):
            yield from (f"**{_prose(heading[1].replace('**', '').rstrip())}**", "")
        else:
            yield _UNDERLINE.sub(r"\1\\", _prose(line))


def _prose(line: str) -> str:
    return _CODE_OR_SYNTAX.sub(lambda found: found[1] or f"\\{found[0]}", line)


def _literal(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", one_line(text))
