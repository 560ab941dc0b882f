"""Reads and writes Beacon's own marks in prompts: the handoff marker, and the head of a brief.

This is here because it needs the agents' names.
"""

import re

from ..core.model.event import SessionKey
from ..core.model.marker import BRIEF_ID, MARKER, TAKING_OVER, marker_for
from .names import harness_name, title_of

# Copying a brief from a page that renders it drops the Markdown, so all of that is optional.
_BRIEF_SOURCE = re.compile(
    r"Handoff brief[\s>#]{1,20}Source session[\s>*•-]{1,20}"
    r"Runtime: `?([a-z0-9_-]{1,64})`?[\s>*•-]{1,20}Session: `?([A-Za-z0-9._:-]{1,200})[`\s]"
)


def sources_in(prompt: str) -> list[SessionKey]:
    """Return the sessions that the prompt's markers name, without duplicates."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))


def source_of_brief(prompt: str) -> SessionKey | None:
    """Return the session that a brief describes, if one was pasted into the prompt.

    Only the first counts, since a brief may quote the one that its own session began with.
    """
    found = _BRIEF_SOURCE.search(prompt) if "Handoff brief" in prompt else None
    return (harness_name(found[1]), found[2]) if found else None


def first_prompt(source: SessionKey, brief_path: str, brief_id: str) -> str:
    """Return the first prompt of a session that Beacon starts from a brief."""
    return (
        f"{TAKING_OVER}{title_of(source[0])}. Read the handoff brief at {brief_path} "
        f"(beacon-brief {brief_id}). Then tell me what you take the task to be, and wait for me "
        f"to confirm it before you change anything.\n\n{marker_for(*source)}"
    ).strip()


def source_of_first_prompt(prompt: str) -> SessionKey | None:
    """Return the source that the prompt names, if `first_prompt` wrote it."""
    is_ours = prompt.startswith(TAKING_OVER) and BRIEF_ID.search(prompt)
    return next(iter(sources_in(prompt)), None) if is_ours else None
