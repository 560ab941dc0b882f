"""Telling what a person typed from everything else that Claude Code files under `user`."""

from ....core.claude_tools import without_context
from ....core.decoding import as_object, text_of
from .records import Attachment, Origin, Record

_NEVER_A_PROMPT = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted",
)
_TYPED = ("typed", "sdk", "queued")


def user_text(record: Record) -> str:
    """The text of a `user` record, without the context that was put in front of it."""
    blocks = record.blocks()
    texts = (without_context(block.text) for block in blocks if block.text)
    has_image = any(block.type == "image" for block in blocks)
    return "\n".join(filter(None, texts)) or ("[image]" if has_image else "")


def is_prompt(record: Record, text: str) -> bool:
    if record.is_meta or record.prompt_source == "system":
        return False
    if isinstance(record.origin, Origin) and record.origin.kind != "human":
        return record.prompt_source in _TYPED or bool(record.is_sidechain)
    if record.prompt_source in _TYPED:
        return not text.startswith(_NEVER_A_PROMPT[:2])
    return not text.lstrip().startswith(_NEVER_A_PROMPT)


def queued_prompt(attachment: Attachment) -> str:
    """What a person typed while Claude was busy, if that is what the attachment holds."""
    from_person = as_object(attachment.origin).get("kind", "human") == "human"
    if attachment.command_mode in ("prompt", None) and from_person and not attachment.is_meta:
        text = text_of(attachment.prompt)
        return "" if text.startswith(_NEVER_A_PROMPT) else text
    return ""


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]
