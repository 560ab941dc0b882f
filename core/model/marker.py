"""Defines the handoff marker, `[beacon-handoff from=HARNESS session=ID]`, and a brief's id."""

import os
import re

MARKER = re.compile(r"\[beacon-handoff from=([a-z0-9_-]{1,64}) session=([A-Za-z0-9._:-]{1,200})\]")

BRIEF_ID = re.compile(r"beacon-brief ([0-9a-f]{12})\b")
"""A brief's first line holds this, so it shows wherever the brief was read."""

TAKING_OVER = "You are taking over a task from "
"""The first words of the prompt with which Beacon starts a session from a brief."""


def new_brief_id() -> str:
    return os.urandom(6).hex()


def marker_for(harness: str, session_id: str) -> str:
    """Return the session's marker, or an empty string if a marker cannot hold its id."""
    marker = f"[beacon-handoff from={harness} session={session_id}]"
    return marker if MARKER.fullmatch(marker) else ""
