"""Finds the question or the offer in an agent's message, which a short reply depends on."""

import re

from ...core.regex import lazy_regex
from .markdown import CUT, head

_ASKS = lazy_regex(
    r"\?[*_)\"'`]*(?:\s|$)|？|\b(?:if you(?:['’]d| would)? (?:want|like|prefer|approve)"  # noqa: RUF001
    r"|let me know|say the word|just say|tell me (?:which|if|whether|when)|please confirm"
    r"|your call|waiting (?:for|on) your)\b",
    re.IGNORECASE,
)
_BEGINS_AS_A_REPLY = lazy_regex(
    r"\W*(?:y|yes|yea|yeah|yep|yup|ok|okay|sure|no|nope|nah|agreed?|right|correct|exactly|fine"
    r"|sounds good|makes sense|lgtm|approved|go (?:ahead|for|with)|proceed|both|neither|option"
    r"|(?:please |let['’]?s )?do (?:it|that|this|both|all|\d+)|\d{1,2}|[a-d](?=\W*$|[.),]))\b",  # noqa: RUF001
    re.IGNORECASE,
)
_REFERS_BACK = lazy_regex(
    r"\b(?:it|that|this|them|those|these|both|all|first|second|last one|\d{1,2}"
    r"|recommend\w*|suggest\w*|propos\w*|findings|nits|above|the (?:fix|rest))\b",
    re.IGNORECASE,
)
_CHOICE = lazy_regex(r"(?<![\w./-])(\d{1,2}|[B-Db-d]|A|(?<=option )a|a(?=\W*$))(?![\w/]|\.\d)")
_ITEM = lazy_regex(r"[\s#*|>-]*(?:Option |\()?(\d{1,2}|[A-Da-d])\**(?:[.):]| [|—–-])\**\s")  # noqa: RUF001
_CODE_BLOCK = lazy_regex(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_SENTENCE_START = lazy_regex(r"(?<=[.!?:])\s+|\n")
_SHORT = 120
_LONGEST_REPLY = 500
_ENDING = 700
_MAX_CHOICES = 4


def closing_question(message: str) -> str | None:
    """Return the question or the offer with which a message ends, and any options after it."""
    lines = [line for line in _CODE_BLOCK.sub("", message[-4000:]).split("\n") if line.strip()]
    size = 0
    for at in reversed(range(len(lines))):
        if _ASKS.search(lines[at]):
            while at and _ASKS.search(lines[at - 1]):
                at -= 1
            return "\n".join(lines[at:])
        size += len(lines[at])
        # Prose after a question usually answers it. A list after it holds the options.
        is_option = _ITEM.match(lines[at]) or lines[at].startswith(("- ", "* ", "  "))
        if size > (_ENDING if is_option else _SHORT):
            break
    return None


def depends_on(reply: str, message: str) -> bool:
    """Return whether the reply cannot be understood without the message that came before it."""
    begins_as_one = bool(_BEGINS_AS_A_REPLY.match(reply))
    if len(reply) > _SHORT:
        return len(reply) <= _LONGEST_REPLY and begins_as_one and bool(closing_question(message))
    refers_back = len(reply) <= _SHORT // 2 and bool(_REFERS_BACK.search(reply))
    return begins_as_one or refers_back or bool(closing_question(message))


def part_answered(reply: str, message: str, question: str, length: int) -> str:
    """Return the end of the message, after the listed items that the reply picks by number.

    `question` is the message's closing question, and is empty if it has none.
    """
    if len(question) > length and "?" in question[:length]:
        return head(question, length)
    chosen = _chosen_items(reply, message)
    if chosen and not all(item in message[-length:] for item in chosen):
        items = [head(item, length // 2 // len(chosen)) for item in chosen]
        return " ".join([*items, ending(message, length // 2)])
    return ending(message, length)


def ending(text: str, length: int) -> str:
    """Shorten the text to about `length` by cutting its start, between sentences if possible."""
    if len(text) <= length:
        return text
    tail = text[len(text) - length :]
    start = _SENTENCE_START.search(tail, 0, length // 2)
    return f"{CUT} {tail[start.end() if start else 0 :]}".strip()


def _chosen_items(reply: str, message: str) -> list[str]:
    wanted = [label.lower() for label in dict.fromkeys(_CHOICE.findall(reply))]
    lines = message.split("\n") if wanted else []
    # A message may have several lists. The last one is the one that is offered.
    items = {found[1].lower(): line for line in lines if (found := _ITEM.match(line))}
    return [items[label] for label in wanted if label in items][:_MAX_CHOICES]
