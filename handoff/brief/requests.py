"""Collects what people asked for, in this session and in those that it continues."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ...core.model.event import MESSAGE, PROMPT, Event, SessionKey
from ...core.model.marker import MARKER
from ...core.regex import lazy_regex
from .markdown import CUT
from .replies import closing_question, depends_on
from .timeline import Timeline

_FIRM_WORDS = "never|always|must|do not|don['’]?t|no circumstances|not allowed|forbidden|constraint"  # noqa: RUF001
_CORRECTIONS = (
    r"^(?:no|nope|nah)(?! problem| worries)|^wait(?=[,.!])|wrong|incorrect|i meant?|i said"
    r"|i told you|not what|should(?:n['’]?t| not)|revert|undo|actually,|^actually"  # noqa: RUF001
)
_RULE = lazy_regex(
    rf"\b(?:({_FIRM_WORDS}|{_CORRECTIONS})|cannot|avoid|only|make sure|important|rule|instead"
    r"|without|no longer|stop|keep|rather|prefer)\b",
    re.IGNORECASE,
)
_SMALL_TALK = lazy_regex(
    r"(?:\W*+\b(?:thanks?|thank you|thx|ty|ok|okay|cool|great|nice|good|perfect|awesome|sorry|hi"
    r"|hey|hello|yes|yeah|yep|sure|please|looks|sounds|lgtm|work|job|continue|go on|go ahead"
    r"|proceed|keep going|carry on|try again|can you|now|and|commit|push|all|the|changes|it|this"
    r")\b)++\W*",
    re.IGNORECASE,
)
_POINTS_TO_A_BRIEF = lazy_regex("brief|handoff", re.IGNORECASE)
_SENTENCE = lazy_regex(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)
_MAX_RULE_LENGTH = 240


@dataclass(eq=False)
class Request:
    """One prompt that a person wrote."""

    text: str
    session: SessionKey
    time: datetime | None
    hands_over: bool
    """True if it only points to an earlier brief, and so is not the task."""
    is_after_handoff: bool
    """True if it was made in an earlier session after the work had left that session."""

    prompt: Event
    replies_to: str | None
    """The agent's message before it, if it cannot be understood without that message."""

    @cached_property
    def question(self) -> str:
        """The question with which `replies_to` ends, or nothing."""
        return closing_question(self.replies_to or "") or ""

    @cached_property
    def is_small_talk(self) -> bool:
        """True if it only thanks or says to go on. A "yes" to a question is a decision."""
        return bool(_SMALL_TALK.fullmatch(self.text)) and not self.question

    @cached_property
    def rules(self) -> list[tuple[bool, int, int]]:
        """The rules and corrections in it, as (is firm, start, end), with firm ones first."""
        rules: list[tuple[bool, int, int]] = []
        for sentence in _SENTENCE.finditer(self.text) if _RULE.search(self.text) else ():
            start, end = sentence.span()
            if words := list(_RULE.finditer(self.text, start, end)):
                word = next((word for word in words if word[1]), words[0])
                if end - start > _MAX_RULE_LENGTH:
                    start = max(start, word.start() - _MAX_RULE_LENGTH // 6)
                rules.append((bool(word[1]), start, min(end, start + _MAX_RULE_LENGTH)))
        return sorted(rules, key=lambda rule: not rule[0])

    def shortened(self, length: int, rule_room: int = 0) -> str:
        """Keep the start, the end and the rules between. Firm rules may use `rule_room` more."""
        if len(self.text) <= length:
            return self.text
        head_end, tail_start = length // 3, len(self.text) - length // 6
        room = length // 2
        spans: list[tuple[int, int]] = []
        for is_firm, start, end in self.rules:
            cost = min(end, tail_start) - max(start, head_end) + len(CUT) + 1
            if head_end < end and start < tail_start and cost <= room + rule_room * is_firm:
                spans.append((start, end))
                room -= cost
        text, done = self.text[: head_end + max(room, 0)], head_end + max(room, 0)
        for start, end in sorted([*spans, (tail_start, len(self.text))]):
            is_near = start - done <= len(CUT)
            text += self.text[done:end] if is_near else f"{CUT} {self.text[start:end]}"
            done = max(done, end)
        return text


def requests_of(timeline: Timeline) -> list[Request]:
    requests: list[Request] = []
    begun: set[SessionKey] = set()
    said: dict[SessionKey, str] = {}
    for prompt, history, left_at in timeline.of(PROMPT, MESSAGE):
        if prompt.action == MESSAGE:
            said[history.key] = (prompt.message_text or "").strip()
        elif prompt.prompt_text and history.is_request(prompt):
            text, markers = MARKER.subn("", prompt.prompt_text)
            hands_over = bool(markers and (not text.strip() or _POINTS_TO_A_BRIEF.search(text)))
            time = prompt.timestamp if history.has_times else None
            is_late = bool(history.key in begun and time and left_at and time > left_at)
            begun.add(history.key)
            words, before = prompt.prompt_text.strip(), said.pop(history.key, "")
            # An answer quotes its question, and a queued prompt was typed before the message came.
            is_reply = prompt.prompt_kind in ("typed", None) and depends_on(words, before)
            replies_to = before if is_reply and before else None
            requests.append(
                Request(words, history.key, time, hands_over, is_late, prompt, replies_to)
            )
    return requests


def first_and_latest(requests: Sequence[Request]) -> tuple[Request | None, Request | None]:
    """Return the first and the latest requests that are about the task itself."""
    real = [r for r in requests if not r.hands_over and not r.is_after_handoff]
    return (real[0], real[-1]) if real else (None, None)


def most_important_first(requests: Sequence[Request]) -> list[int]:
    """Rank the requests' indexes, with the newer of two equals first.

    The first and the latest lead. Then come firm rules and corrections, other rules and decisions,
    ordinary requests, and small talk.
    """
    ends = first_and_latest(requests)

    def importance(at: int) -> tuple[bool, bool, bool, bool, int]:
        request = requests[at]
        rules = [] if request.hands_over else request.rules
        kind = request.prompt.prompt_kind
        return (
            any(request is end for end in ends),
            not request.is_small_talk,
            bool(rules and rules[0][0]) or kind == "feedback",
            bool(rules) or kind == "answer",
            at,
        )

    return sorted(range(len(requests)), key=importance, reverse=True)
