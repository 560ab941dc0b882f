"""Make a title from the first prompt, for a session that has no name of its own."""

import re

from ..core.model.event import Session, SessionKey
from ..core.model.marker import MARKER
from ..core.model.text import one_line
from ..runtimes import other_tools
from ..runtimes.markers import source_of_brief, source_of_first_prompt
from ..runtimes.names import harness_name, title_of
from ..runtimes.plans import plan_in_prompt

TITLE_LENGTH = 120
MAX_PROMPT_START = 2000
"""Only this many characters of a prompt can affect its title."""

_STAND_IN = re.compile(r"Continues (.+) (\S+)")
_HEADING = re.compile(r"#+ +(?:(?:Implementation )?Plan\b *[:—-]? *)?(.*)", re.IGNORECASE)
_SECTION_NAMES = ("", "context", "summary", "overview", "goal", "background")


def title_from(key: SessionKey, prompt_text: str | None, position: int) -> Session:
    """Offer a redacted prompt as the title. Any earlier prompt or real title outranks it."""
    task = _task_in((prompt_text or "")[:MAX_PROMPT_START], key[0])
    title = one_line(task, TITLE_LENGTH) or None
    return Session(harness=key[0], session_id=key[1], title=title, title_rank=-position)


def stand_in_title(source: SessionKey) -> str:
    """Return the title of a session that began with a handoff, until it gets its source's."""
    return one_line(f"Continues {title_of(source[0])} {source[1]}", TITLE_LENGTH)


def source_in_title(title: str | None) -> SessionKey | None:
    """Return the source that a `stand_in_title` names, or None for any other title."""
    found = _STAND_IN.fullmatch(title or "")
    return (harness_name(found[1]), found[2]) if found else None


def _task_in(prompt: str, harness: str) -> str:
    """Return the prompt without the words that every handoff of its kind begins with."""
    if source := source_of_first_prompt(prompt) or source_of_brief(prompt):
        return stand_in_title(source)
    if task := other_tools.task_in(prompt):
        return task
    if source := other_tools.source_of_prompt(prompt, harness):
        return stand_in_title(source)
    if plan := plan_in_prompt(prompt):
        for line in filter(str.strip, plan.text.splitlines()):
            name = heading[1] if (heading := _HEADING.match(line)) else line
            if name.strip().lower() not in _SECTION_NAMES:
                return name
    return MARKER.sub("", prompt)
