"""Finds where the events that matched reach a rule's threshold. It does no I/O."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from .correlation import Hit, MatchedHits, distinct
from .model import Compiled

SAMPLE_SIZE = 10
# Amounts are added as whole numbers of this unit, so that a total has no rounding error that
# depends on which events have been in the window before.
_UNITS = 10**9

Group = SessionKey | str
"""A session, the key of a chain, a project or a host."""
ChainOf = Callable[[SessionKey], SessionKey]
"""A function that returns the same key for all the sessions of one chain."""


class Reached(NamedTuple):
    """One time that a group reached its threshold."""

    sample: MatchedHits
    """The latest events in the window. The last of them reached the threshold."""
    total: float
    event_count: int


def group_of(
    rule: Compiled, session: SessionKey, host: str, project: str, chain_of: ChainOf
) -> Group:
    """Return the group in which an event counts. A session without a project is its own group."""
    if rule.scope == "host":
        return host
    if rule.scope == "project" and project:
        return project
    return chain_of(session) if rule.scope == "lineage" else session


def grouped(rule: Compiled, hits: Iterable[Hit], chain_of: ChainOf) -> dict[Group, list[Hit]]:
    """Return the hits that count, by group and in order of time. Each action counts once."""
    groups: dict[Group, list[Hit]] = defaultdict(list)
    for hit in sorted(distinct(hit for hit in hits if hit.is_fact), key=_in_time):
        group = group_of(rule, hit.session, hit.host, hit.project, chain_of)
        # Events that name no session would otherwise be counted as if they were one session.
        if hit.session[1] or group != hit.session:
            groups[group].append(hit)
    return groups


def _in_time(hit: Hit) -> tuple[datetime, SessionKey, int, str]:
    return hit.timestamp, hit.session, hit.position, hit.event_id


def times_reached(
    rule: Compiled,
    hits: list[Hit],
    since: datetime = datetime.min,
    last_reached: datetime | None = None,
) -> Iterator[Reached]:
    """Yield each time that one group's hits reach the threshold, from `since` on.

    `last_reached` is when the group last did so before `since`.
    """
    window, limit = rule.window, max(round(rule.at_least * _UNITS), 1)
    amounts = [_in_units(hit.amount) if rule.amount else _UNITS for hit in hits]
    first = total = 0
    for last, hit in enumerate(hits):
        total += amounts[last]
        while hit.timestamp - hits[first].timestamp > window:
            total -= amounts[first]
            first += 1
        is_quiet = last_reached is not None and hit.timestamp - last_reached <= window
        if total >= limit and hit.timestamp >= since and not is_quiet:
            last_reached = hit.timestamp
            sample = hits[max(first, last + 1 - SAMPLE_SIZE) : last + 1]
            yield Reached(tuple(sample), total / _UNITS, last + 1 - first)


def _in_units(amount: float) -> int:
    scaled = amount * _UNITS
    return round(scaled) if math.isfinite(scaled) else 0
