"""Reading and writing handoff markers in prompts, which needs the runtimes' names."""

from ..core.model.event import SessionKey
from ..core.model.marker import BRIEF_ID, MARKER, TAKING_OVER, marker_for
from .names import harness_name, title_of


def sources_in(prompt: str) -> list[SessionKey]:
    """Each session that the prompt claims to continue, once."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))


def first_prompt(source: SessionKey, brief_path: str, brief_id: str) -> str:
    """What a session that Beacon starts from a brief is told."""
    return (
        f"{TAKING_OVER}{title_of(source[0])}. Read the handoff brief at {brief_path} "
        f"(beacon-brief {brief_id}). Then tell me what you take the task to be, and wait for me "
        f"to confirm it before you change anything.\n\n{marker_for(*source)}"
    ).strip()


def as_title(prompt: str) -> str:
    """Without its markers. Every `first_prompt` starts alike, so that one names its source."""
    is_ours = prompt.startswith(TAKING_OVER) and BRIEF_ID.search(prompt)
    if is_ours and (sources := sources_in(prompt)):
        harness, session_id = sources[0]
        return f"Continues {title_of(harness)} {session_id}"
    return MARKER.sub("", prompt)
