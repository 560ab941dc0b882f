"""The handoff marker: `[beacon-handoff from=HARNESS session=ID]`."""

import re

from .event import SessionKey
from .runtimes import harness_name

MARKER = re.compile(r"\[beacon-handoff from=([a-z0-9_-]{1,64}) session=([A-Za-z0-9._:-]{1,200})\]")


def sources_in(prompt: str) -> list[SessionKey]:
    """Each session that the prompt claims to continue, once."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))
