"""Read and write the handoff markers in prompts.

This is here because it needs the agents' names.
"""

from ..core.model.event import SessionKey
from ..core.model.marker import BRIEF_ID, MARKER, TAKING_OVER, marker_for
from .names import harness_name, title_of


def sources_in(prompt: str) -> list[SessionKey]:
    """Return the sessions that the prompt claims to continue, without duplicates."""
    found = ((harness_name(harness), session) for harness, session in MARKER.findall(prompt))
    return list(dict.fromkeys(found))


def first_prompt(source: SessionKey, brief_path: str, brief_id: str) -> str:
    """Return the first prompt of a session that Beacon starts from a brief."""
    return (
        f"{TAKING_OVER}{title_of(source[0])}. Read the handoff brief at {brief_path} "
        f"(beacon-brief {brief_id}). Then tell me what you take the task to be, and wait for me "
        f"to confirm it before you change anything.\n\n{marker_for(*source)}"
    ).strip()


def as_title(prompt: str) -> str:
    """Return the prompt without its markers, for use as a title.

    Every `first_prompt` starts with the same words, so its title names the source session instead.
    """
    is_ours = prompt.startswith(TAKING_OVER) and BRIEF_ID.search(prompt)
    if is_ours and (sources := sources_in(prompt)):
        harness, session_id = sources[0]
        return f"Continues {title_of(harness)} {session_id}"
    return MARKER.sub("", prompt)
