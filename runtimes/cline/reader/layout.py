"""The names of Cline's two storage layouts, and of their files."""

from ...base.reader import Source

MESSAGES = "messages"
HISTORY = "history"

MESSAGES_SUFFIX = ".messages.json"
CONVERSATION = "api_conversation_history.json"


def owner_of(source: Source) -> str:
    """Return the session whose folder the source is in: a subagent's parent, or else itself."""
    return source.path.rsplit("/", 2)[1]


def companion_of(source: Source) -> str:
    """Return the path of a session's manifest, or of what a task showed on the screen."""
    name = owner_of(source) if source.store == MESSAGES else "ui_messages"
    return f"{source.path.rpartition('/')[0]}/{name}.json"
