"""Finds a rule's steps, in order and in time, among the events that matched. It does no I/O."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from operator import eq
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


def find_matches(rule: Compiled, hits: Collection[Hit], ancestors: Ancestors) -> list[MatchedHits]:
    """Return the events of each match.

    A simple rule has a match for each event. A correlation has the first completion in each
    session, or with `repeat` one for each event that completes it.
    """
    matched_steps = 0
    for hit in hits:
        matched_steps |= hit.steps
    if matched_steps.bit_count() < len(rule.steps):
        return []
    ordered = sorted(distinct(hits), key=lambda hit: hit.position)
    if is_dated := all(hit.timestamp != UNDATED for hit in ordered):
        ordered.sort(key=lambda hit: hit.timestamp)
    if len(rule.steps) == 1:
        return [(hit,) for hit in ordered]
    spans = zip(ordered, ordered[len(rule.steps) - 1 :], strict=False)
    window = rule.window
    if is_dated and all(last.timestamp - first.timestamp > window for first, last in spans):
        return []
    search, session_count = _Search(rule, ancestors), len({hit.session for hit in ordered})
    found: dict[tuple[SessionKey, str], MatchedHits] = {}
    for session, run in groupby(ordered, key=lambda hit: hit.session):
        if not session[1]:
            continue
        can_skip = is_dated and rule.order == "any"
        for match in _skipping(search, list(run)) if can_skip else map(search.add, run):
            if match:
                found.setdefault((session, match[-1].fact if rule.repeat else ""), match)
                if not rule.repeat and len(found) == session_count:
                    return list(found.values())
    return list(found.values())


class _Search:
    """The sequences that are under way, which each further hit may extend."""

    def __init__(self, rule: Compiled, ancestors: Ancestors) -> None:
        self.rule, self._ancestors, self._window = rule, ancestors, rule.window
        self.partial: dict[SessionKey, dict[int, tuple[datetime, MatchedHits]]] = {}
        """For each session and set of steps, the sequence that began last, after its start."""

    def open_to(self, session: SessionKey) -> list[tuple[int, tuple[datetime, MatchedHits]]]:
        """Return the sequences that a hit in this session may extend, each after its steps."""
        partial = self.partial
        looks_back = self.rule.scope == "lineage" and partial
        reachable = {session, *(self._ancestors(session) if looks_back else ())}
        return [item for key in sorted(reachable & partial.keys()) for item in partial[key].items()]

    def add(self, hit: Hit) -> MatchedHits | None:
        """Extend the sequences with this hit, and return the first that it completes."""
        rule, partial = self.rule, self.partial
        is_dated = hit.timestamp != UNDATED
        time = hit.timestamp if is_dated else datetime.max
        complete = (1 << len(rule.steps)) - 1
        next_sets = _next_sets(len(rule.steps), rule.order, hit.steps)
        in_session = partial.get(hit.session, {})
        match = None
        for done, (start, sequence) in [(0, (time, ())), *self.open_to(hit.session)]:
            if not next_sets[done] or (is_dated and time - start > self._window):
                continue
            if time < start:
                start = time
            longer = start, (*sequence, hit)
            for steps in next_sets[done]:
                if steps == complete:
                    match = match or longer[1]
                elif start >= in_session.get(steps, longer)[0]:
                    in_session[steps] = longer
        if in_session:
            partial[hit.session] = in_session
        return match


@cache
def _next_sets(step_count: int, order: str, matched: int) -> list[list[int]]:
    """Return, for each set of steps that are done, the sets that a hit on `matched` leads to."""
    steps = [1 << number for number in range(step_count)]
    sets: list[list[int]] = []
    for done in range(1 << step_count):
        open_steps = [step for step in steps if not done & step]
        allowed = open_steps if order == "any" else open_steps[:1]
        sets.append([done | step for step in allowed if step & matched])
    return sets


def _skipping(search: _Search, run: list[Hit]) -> Iterator[MatchedHits | None]:
    """Yield the matches that `search.add` finds in consecutive hits of one session, in any order.

    Adding a hit can extend 255 sequences, so this adds only the hits that can make a difference.
    A sequence takes the latest hits that it can, and at most N of those that match the same N
    steps. Only these *recent* hits count. If the same mix of them has come before, it reaches no
    new set of steps, and completes the rule only if it did then.
    """
    repeat, window = search.rule.repeat, search.rule.window
    earlier = sorted({start for _, (start, _) in search.open_to(run[0].session)}) if repeat else []
    recent: list[int] = []
    steps = bytearray()  # These are the steps of each recent hit.
    completes: dict[bytes, bool] = {}
    chosen: dict[tuple[object, ...], list[int | Hit]] = {}
    added = -1

    def catch_up() -> MatchedHits | None:
        nonlocal added
        matches = [search.add(run[index]) for index in recent if index > added]
        added = recent[-1]
        return matches[-1] if matches else None

    for index, hit in enumerate(run):
        if steps.count(hit.steps) == hit.steps.bit_count():
            oldest = steps.index(hit.steps)
            del recent[oldest], steps[oldest]
        recent.append(index)
        steps.append(hit.steps)
        while hit.timestamp - run[recent[0]].timestamp > window:
            del recent[0], steps[0]
        mix = bytes(sorted(steps))
        if mix not in completes:
            completes[mix] = bool(match := catch_up())
            chosen.clear()
            yield match
        elif repeat and completes[mix]:
            hits = [run[each] for each in recent]
            if (pattern := _pattern(hits, earlier, window)) not in chosen:
                # A hit from before this run has no place among the recent ones, and stays as it is.
                chosen[pattern] = [hits.index(h) if h in hits else h for h in catch_up() or ()]
            yield tuple([hits[each] if isinstance(each, int) else each for each in chosen[pattern]])
    catch_up()


def _pattern(hits: list[Hit], earlier: list[datetime], window: timedelta) -> tuple[object, ...]:
    """Return all that decides which of the recent hits make up a match.

    That is their steps, which times are equal, and how many of the `earlier` starts of sequences
    have left the window.
    """
    times = [*earlier[-1:], *[hit.timestamp for hit in hits]]
    expired = bisect_left(earlier, True, key=lambda start: times[-1] - start <= window)
    return expired, bytes([hit.steps for hit in hits]), *map(eq, times, times[1:])
