"""What people asked for, in this session and in those that it continues."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ...core.event import PROMPT, SessionKey
from ...core.marker import MARKER
from .history import Earlier, History
from .markdown import CUT

_RULE = re.compile(
    r"\b(never|always|must|do not|don'?t|don’t|cannot|avoid|only|make sure|important|rule"  # noqa: RUF001
    r"|instead|without|no longer|stop|keep)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LONGEST_RULE = 300


class Request(NamedTuple):
    text: str
    session: SessionKey
    time: datetime | None
    hands_over: bool
    """It only points to an earlier brief, and so says nothing of the task."""
    is_after_handoff: bool
    """Made in an earlier session after the work had left it."""

    @property
    def states_a_rule(self) -> bool:
        return bool(_RULE.search(self.text))


def requests_of(history: History, earlier: Sequence[Earlier]) -> list[Request]:
    """The oldest session's first."""
    hops = [(hop.history, hop.left_at) for hop in earlier if hop.history] + [(history, None)]
    requests: list[Request] = []
    for hop, left_at in hops:
        for number, prompt in enumerate(hop.of(PROMPT)):
            text, markers = MARKER.subn("", prompt.prompt_text or "")
            if prompt.prompt_text:
                is_late = bool(number and hop.has_times and left_at and prompt.timestamp > left_at)
                hands_over = bool(markers) and (not text.strip() or "brief" in text.lower())
                time = prompt.timestamp if hop.has_times else None
                requests.append(
                    Request(prompt.prompt_text.strip(), hop.key, time, hands_over, is_late)
                )
    return requests


def first_and_latest(
    requests: Sequence[Request], history: History
) -> tuple[Request | None, Request | None]:
    """A session that began with a request of its own has that for its task, whatever it took in."""
    real = [r for r in requests if not r.hands_over and not r.is_after_handoff]
    own = [request for request in requests if request.session == history.key]
    began_afresh = own and not MARKER.search(own[0].text) and history.session.relation != "fork"
    was_delivered = own and any(time <= (own[0].time or time) for _, time in history.sources())
    first = own[0] if began_afresh and not was_delivered else next(iter(real), None)
    return first, real[-1] if real else None


def most_telling(requests: Sequence[Request], count: int) -> set[int]:
    """The places of the `count` to keep: both ends, then those that state a rule, newest first."""

    def worth(at: int) -> tuple[bool, bool, int]:
        request = requests[at]
        return at in (0, len(requests) - 1), request.states_a_rule and not request.hands_over, at

    return set(sorted(range(len(requests)), key=worth, reverse=True)[:count])


def shortened(text: str, length: int) -> str:
    """The start and the end, and between them the sentences that sound like rules."""
    if len(text) <= length:
        return text
    head_end, room = length // 3, length // 2
    rules: list[str] = []
    seen = 0
    for sentence in _SENTENCE_END.split(text):
        seen = text.index(sentence, seen) + len(sentence)
        if seen > head_end and len(sentence) < min(room, _LONGEST_RULE) and _RULE.search(sentence):
            rules.append(sentence)
            room -= len(sentence) + len(CUT) + 1
    head, tail = text[: head_end + room], text[-(length // 6) :]
    return f"{CUT} ".join([head, *(r for r in rules if r not in head and r not in tail), tail])
