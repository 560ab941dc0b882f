"""The names of Cline's two stores, and of their files."""

from ...base.reader import Source

MESSAGES = "messages"
HISTORY = "history"

MESSAGES_SUFFIX = ".messages.json"
CONVERSATION = "api_conversation_history.json"


def owner_of(source: Source) -> str:
    """The session whose folder the source is in: a subagent's parent, or else itself."""
    return source.path.rsplit("/", 2)[1]


def companion_of(source: Source) -> str:
    """A session's manifest, or what a task showed on the screen."""
    name = owner_of(source) if source.store == MESSAGES else "ui_messages"
    return f"{source.path.rpartition('/')[0]}/{name}.json"
