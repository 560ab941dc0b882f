"""The handoff marker, `[beacon-handoff from=HARNESS session=ID]`, and the prompt that bears it."""

import os
import re

from .event import SessionKey
from .runtimes import harness_name, title_of

MARKER = re.compile(r"\[beacon-handoff from=([a-z0-9_-]{1,64}) session=([A-Za-z0-9._:-]{1,200})\]")

BRIEF_ID = re.compile(r"beacon-brief ([0-9a-f]{12})\b")
"""A brief's first line holds this, so it shows wherever the brief was read."""

_TAKING_OVER = "You are taking over a task from "


def new_brief_id() -> str:
    return os.urandom(6).hex()


def marker_for(harness: str, session_id: str) -> str:
    """Empty for an id that a marker cannot hold."""
    marker = f"[beacon-handoff from={harness} session={session_id}]"
    return marker if MARKER.fullmatch(marker) else ""


def sources_in(prompt: str) -> list[SessionKey]:
    """Each session that the prompt claims to continue, once."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))


def first_prompt(source: SessionKey, brief_path: str, brief_id: str) -> str:
    """What a session that Beacon starts from a brief is told."""
    return (
        f"{_TAKING_OVER}{title_of(source[0])}. Read the handoff brief at {brief_path} "
        f"(beacon-brief {brief_id}). Then tell me what you take the task to be, and wait for me "
        f"to confirm it before you change anything.\n\n{marker_for(*source)}"
    ).strip()


def as_title(prompt: str) -> str:
    """Without its markers. Every `first_prompt` starts alike, so that one names its source."""
    is_ours = prompt.startswith(_TAKING_OVER) and BRIEF_ID.search(prompt)
    if is_ours and (sources := sources_in(prompt)):
        harness, session_id = sources[0]
        return f"Continues {title_of(harness)} {session_id}"
    return MARKER.sub("", prompt)
