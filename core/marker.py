"""The handoff marker: `[beacon-handoff from=HARNESS session=ID]`."""

import re

from .event import SessionKey
from .runtimes import harness_name

MARKER = re.compile(r"\[beacon-handoff from=([a-z0-9_-]{1,64}) session=([A-Za-z0-9._:-]{1,200})\]")

BRIEF_ID = re.compile(r"beacon-brief ([0-9a-f]{12})\b")
"""A brief's first line holds this, so it shows wherever the brief was read."""


def marker_for(harness: str, session_id: str) -> str:
    """Empty for an id that a marker cannot hold."""
    marker = f"[beacon-handoff from={harness} session={session_id}]"
    return marker if MARKER.fullmatch(marker) else ""


def sources_in(prompt: str) -> list[SessionKey]:
    """Each session that the prompt claims to continue, once."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))
