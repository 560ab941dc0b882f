"""What the scripted model says, as plain data that no dialect owns.

A script maps a piece of a prompt to its replies, one for each request of that turn. A reply is a
list of parts: text, or a `Call`. A function of the whole prompt may stand for the replies.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """A tool call. Text as `arguments` goes to a free-form tool, such as Codex's `exec`."""

    tool: str
    arguments: dict | str


def text_of(content):
    """The text of a message, whose content is a string, a list of blocks or absent."""
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content or [])


def next_reply(script, conversation):
    """The reply that is due, or None. `conversation` is (role, text) pairs, oldest first.

    The position comes from the request alone, so retries and rewinds need no bookkeeping.
    """
    replies_given = 0
    later_role = None
    for role, text in reversed(conversation):
        if role == "assistant" and later_role != "assistant":
            replies_given += 1
        later_role = role
        if role == "user":
            for prompt, replies in script.items():
                if prompt in text:
                    replies = replies(text) if callable(replies) else replies
                    return replies[replies_given] if replies_given < len(replies) else None
    return None
