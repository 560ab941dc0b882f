"""Finds a rule's steps, in order and in time, among the events that matched. It does no I/O."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from .model import Compiled

UNDATED = datetime(1970, 1, 1)


class Hit(NamedTuple):
    """An event that satisfies some of a rule's steps."""

    event_id: str
    session: SessionKey
    timestamp: datetime
    position: int
    fact: str
    """A key that is equal for each report of one action, and for a tool call and its result."""
    echo: str
    """A digest of the event's text, for reports that share no id with other channels'."""
    road: int
    has_shared_id: bool
    is_fact: bool
    host: str
    project: str
    steps: int
    """The steps that the event satisfies, as one bit for each."""
    amount: float
    """What the event adds to a threshold's total."""


MatchedHits = tuple[Hit, ...]
"""The events that make up one match, in the order in which they happened."""
Ancestors = Callable[[SessionKey], Collection[SessionKey]]


def is_duplicate(one: Hit, other: Hit) -> bool:
    """Return whether two channels report one fact: the text is equal, and one has no shared id."""
    is_unshared = not (one.has_shared_id and other.has_shared_id)
    return is_unshared and one.road != other.road and one.echo == other.echo


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    """Return one hit for each fact: its latest event, which for a tool call is the result."""
    kept: dict[tuple[SessionKey, str], list[Hit]] = {}
    by_text: dict[tuple[SessionKey, str], Hit] = {}
    for hit in sorted(hits, key=_preference, reverse=True):
        if is_duplicate(by_text.setdefault((hit.session, hit.echo), hit), hit):
            continue
        # A call's start and its result stay two events for a rule that asks for one of each.
        others = kept.setdefault((hit.session, hit.fact), [])
        if not any(other.steps & hit.steps for other in others):
            others.append(hit)
    return [hit for hits in kept.values() for hit in hits]


def _preference(hit: Hit) -> tuple[int, bool, int, str]:
    """Return a sort key that is highest for the best channel's latest report."""
    return -hit.road, hit.has_shared_id, hit.position, hit.event_id


def find_matches(rule: Compiled, hits: Iterable[Hit], ancestors: Ancestors) -> list[MatchedHits]:
    """Return the events of each match.

    A simple rule has a match for each event. A correlation has the first completion in each
    session, or with `repeat` one for each event that completes it.
    """
    ordered = sorted(distinct(hits), key=lambda hit: hit.position)
    if all(hit.timestamp != UNDATED for hit in ordered):
        ordered.sort(key=lambda hit: hit.timestamp)
    if len(rule.steps) == 1:
        return [(hit,) for hit in ordered]
    complete = (1 << len(rule.steps)) - 1
    window = rule.window
    # For each session and set of steps, only the sequence that began last is worth extending.
    partial: dict[SessionKey, dict[int, MatchedHits]] = {}
    found: dict[tuple[SessionKey, str], MatchedHits] = {}
    for hit in ordered:
        if not hit.session[1]:
            continue
        looks_back = rule.scope == "lineage" and partial
        reachable = {hit.session, *(ancestors(hit.session) if looks_back else ())}
        before = [
            item for key in sorted(reachable & partial.keys()) for item in partial[key].items()
        ]
        in_session = partial.get(hit.session, {})
        for done, sequence in [(0, ()), *before]:
            longer = (*sequence, hit)
            if hit.timestamp != UNDATED and hit.timestamp - _start(longer) > window:
                continue
            for step in _next_steps(rule, done):
                if hit.steps & step and done | step == complete:
                    found.setdefault((hit.session, hit.fact if rule.repeat else ""), longer)
                elif hit.steps & step and _start(longer) >= _start(
                    in_session.get(done | step, longer)
                ):
                    in_session[done | step] = longer
                    partial[hit.session] = in_session
    return list(found.values())


def _start(sequence: MatchedHits) -> datetime:
    return min(
        (hit.timestamp for hit in sequence if hit.timestamp != UNDATED), default=datetime.max
    )


def _next_steps(rule: Compiled, done: int) -> list[int]:
    """Return the bit of each step that may come next, given the bits of those that are done."""
    open_steps = [1 << number for number in range(len(rule.steps)) if not done >> number & 1]
    return open_steps if rule.order == "any" else open_steps[:1]
