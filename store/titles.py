"""Make a title from the first prompt, for a session that has no name of its own."""

from ..core.model.event import Session, SessionKey
from ..core.model.text import one_line
from ..runtimes.markers import as_title

TITLE_LENGTH = 120
MAX_PROMPT_START = 2000
"""Only this many characters of a prompt can affect its title."""


def title_from(key: SessionKey, prompt_text: str | None, position: int) -> Session:
    """Offer a redacted prompt as the title. Any earlier prompt or real title outranks it."""
    text = as_title((prompt_text or "")[:MAX_PROMPT_START])
    title = one_line(text, TITLE_LENGTH) or None
    return Session(harness=key[0], session_id=key[1], title=title, title_rank=-position)
