"""Extracts prompts from a transcript's `user` records, and errors from its replies."""

import re

from ....core.model.decoding import as_list, as_object, text_of
from ..prompts import Request, request_in, without_context
from .records import Attachment, Origin, Record

_SENT_BY_A_PERSON = ("typed", "sdk", "queued")
_PROGRAMS = ("task-notification", "peer", "channel", "coordinator", "auto-continuation", "plugin")
_FAILED_TURN = re.compile(
    r"API Error|Claude (?:AI )?usage limit reached|You've (?:hit|reached) your|You're out of"
    r"|(?:[\w -]{1,30} l|L)imit reached|Credit balance is too low|Invalid API key"
    r"|Prompt is too long|Request timed out|OAuth token|Not logged in|Please run /login"
)
_NO_REPLY = "No response requested."


def raw_text(record: Record) -> str:
    return "\n".join(block.text for block in record.blocks() if block.text)


def user_text(record: Record) -> str:
    """Return the text of a `user` record, without the context that was put around it."""
    blocks = record.blocks()
    texts = (without_context(block.text) for block in blocks if block.text)
    has_image = any(block.type == "image" for block in blocks)
    return "\n".join(filter(None, texts)) or ("[image]" if has_image else "")


def request_of(record: Record, text: str, *, is_command: bool | None = None) -> Request | None:
    """Return what a `user` record asks, unless its flags or its text show that it was injected."""
    if record.is_meta or record.prompt_source == "system":
        return None
    origin = record.origin.kind if isinstance(record.origin, Origin) else record.origin or "human"
    is_from_a_person = origin == "human" or (
        record.prompt_source in _SENT_BY_A_PERSON and origin not in _PROGRAMS
    )
    # Claude Code marks the plan that opens a cleared context as its own, but a person approved it.
    if not is_from_a_person and not record.is_sidechain and not record.plan_content:
        return None
    was_typed = record.prompt_source == "typed"
    # The releases that say what was typed also put tags around every command but a bare /compact.
    if was_typed and text.strip() != "/compact":
        is_command = False
    return request_in(text, was_typed=was_typed, is_command=is_command)


def words_beside_results(record: Record) -> str:
    """Return what a person typed while approving a call."""
    if not (texts := [block.text for block in record.blocks() if block.text]):
        return ""
    requests = (request_of(record, text, is_command=False) for text in texts)
    return "\n".join(request.text for request in requests if request)


def queued_request(attachment: Attachment) -> Request | None:
    """Return what a person typed while Claude was busy, if that is what the attachment holds."""
    origin = as_object(attachment.origin).get("kind", "human")
    if attachment.command_mode not in ("prompt", None) or origin != "human" or attachment.is_meta:
        return None
    has_image = any(as_object(block).get("type") == "image" for block in as_list(attachment.prompt))
    return request_in(text_of(attachment.prompt) or ("[image]" if has_image else ""))


def error_in(record: Record) -> str | None:
    """Return the error in a reply that Claude Code wrote itself. Some releases set no flag."""
    text = raw_text(record)
    is_error = record.is_api_error_message or record.error or _FAILED_TURN.match(text)
    return text if is_error and text != _NO_REPLY else None
