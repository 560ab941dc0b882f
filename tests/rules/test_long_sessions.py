"""The search for a correlation skips hits, and still finds what a search of every hit finds."""

import random
from datetime import datetime, timedelta

import pytest

from beacon.rules import correlation
from beacon.rules.correlation import UNDATED, Hit, distinct, find_matches
from beacon.rules.model import Compiled

START = datetime(2026, 12, 1)
ANCESTORS = {"a": "a", "b": "ab", "c": "abc", "d": "ad"}


def ancestors(session):
    return {("h", each) for each in ANCESTORS[session[1]]}


def rule_of(step_count, **more):
    return Compiled("r", "", "low", "stable", "detect", "", ["true"] * step_count, **more)


def hit_at(position, time, steps, session="a"):
    key = str(position)
    return Hit(key, ("h", session), time, position, key, key, 0, True, True, "", "", steps, 0)


def start_of(sequence):
    return min((h.timestamp for h in sequence if h.timestamp != UNDATED), default=datetime.max)


def plain_search(rule, hits):
    """Extend every sequence with every hit."""
    ordered = sorted(distinct(hits), key=lambda hit: hit.position)
    if all(hit.timestamp != UNDATED for hit in ordered):
        ordered.sort(key=lambda hit: hit.timestamp)
    steps = [1 << number for number in range(len(rule.steps))]
    partial, found = {}, {}
    for hit in ordered:
        reachable = ancestors(hit.session) if rule.scope == "lineage" else [hit.session]
        before = [item for key in sorted(reachable) for item in partial.get(key, {}).items()]
        own = partial.setdefault(hit.session, {})
        for done, sequence in [(0, ()), *before]:
            longer = (*sequence, hit)
            if hit.timestamp != UNDATED and hit.timestamp - start_of(longer) > rule.window:
                continue
            open_steps = [step for step in steps if not done & step]
            for step in open_steps if rule.order == "any" else open_steps[:1]:
                if hit.steps & step and done | step == sum(steps):
                    found.setdefault((hit.session, hit.fact if rule.repeat else ""), longer)
                elif hit.steps & step and start_of(longer) >= start_of(
                    own.get(done | step, longer)
                ):
                    own[done | step] = longer
    return list(found.values())


def generate(chance):
    count = chance.choice([2, 3, 3, 4, 4, 5, 5, 6, 8])
    rule = rule_of(
        count,
        window_seconds=chance.choice([1, 3, 6, 10, 30, 1000]),
        scope=chance.choice(["session", "lineage"]),
        order=chance.choice(["any", "any", "any", "sequence"]),
        repeat=chance.random() < 0.6,
    )
    everything = (1 << count) - 1
    kinds = [everything, everything >> 1, *(1 << step for step in range(count))]
    kinds = chance.sample(kinds, chance.randint(0, len(kinds)))
    kinds += [chance.randint(1, everything) for _ in range(chance.randint(1, 4))]
    weights = [chance.choice([1, 1, 5, 40]) for _ in kinds]
    gaps = chance.choice([[1], [0, 1], [0, 0, 0, 1], [0, 1, 1, 2, 15]])
    switches, undated = chance.choice([0, 0, 0.03, 0.3]), chance.choice([0] * 9 + [0.1])
    time, session, hits = START, "a", []
    for position in range(chance.randint(1, 40 if count == 8 else 150)):
        time += timedelta(seconds=chance.choice(gaps))
        if chance.random() < switches:
            session = chance.choice("abcd")
        (steps,) = chance.choices(kinds, weights)
        hits.append(
            hit_at(position, UNDATED if chance.random() < undated else time, steps, session)
        )
    return rule, hits


@pytest.mark.parametrize("seed", range(4))
def test_the_matches_have_the_events_that_a_plain_search_gives(seed):
    chance = random.Random(seed)
    found = 0
    for _ in range(100):
        rule, hits = generate(chance)
        matches = find_matches(rule, hits, ancestors)
        assert matches == plain_search(rule, hits)
        found += bool(matches)
    assert found > 30


@pytest.mark.parametrize("in_parent", [0, 20])
@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.parametrize("window_seconds", [5, 60, 100_000])
@pytest.mark.parametrize("usual_steps", [0b1111_1111, 0b0111_1111])
def test_few_hits_of_a_long_session_are_searched(
    monkeypatch, usual_steps, window_seconds, repeat, in_parent
):
    searched, add = [], correlation._Search.add
    monkeypatch.setattr(
        correlation._Search, "add", lambda search, hit: searched.append(hit) or add(search, hit)
    )
    rule = rule_of(8, window_seconds=window_seconds, order="any", repeat=repeat, scope="lineage")
    steps = [usual_steps] * 7999 + [0b1000_0000]
    hits = [
        hit_at(n, START + timedelta(seconds=n), each, "ab"[n >= in_parent])
        for n, each in enumerate(steps)
    ]
    assert bool(find_matches(rule, hits, ancestors)) == (window_seconds > 5)
    assert len(searched) < 200
