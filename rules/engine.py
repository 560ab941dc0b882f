"""Runs rules over the store: all their conditions in one pass of SQL, and the rest in Python."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec

from ..core import log
from ..core.model.event import SessionKey
from ..core.model.finding import Finding
from ..core.model.ids import derive_id
from ..store import Database
from ..store.alerts import Listed
from ..store.paging import split_condition
from ..store.raised_alerts import ECHO, HAS_SHARED_ID
from .correlation import Hit, MatchedHits, find_matches
from .lineage import Lineage
from .model import Compiled
from .reasons import Reason, fill_reasons
from .threshold import grouped, times_reached

# DuckDB would copy all the conditions into the outer WHERE, and plan and run them twice. It does
# not copy an expression that calls `random`.
_NOT_COPIED = "CASE WHEN random() < 0 THEN '' END"
_HITS = f"""
    SELECT
        event_id::VARCHAR, harness, session_id, timestamp, position,
        CASE
            WHEN call_id <> '' AND category IN ('tool', 'command', 'file', 'mcp')
            THEN concat(call_id, ' ', file_path)
            ELSE fact_id::VARCHAR
        END,
        {ECHO},
        road,
        {HAS_SHARED_ID},
        is_fact, coalesce(host, ''), coalesce(project, ''),
        matched
    FROM (SELECT *, concat({{conditions}}, {_NOT_COPIED}) AS matched FROM events WHERE {{rows}})
    WHERE matched <> '' AND withdrawn IS NULL
"""


class Match(msgspec.Struct, dict=True):
    """A rule, and the events that together satisfy it. A threshold has a sample of them."""

    rule: Compiled
    hits: MatchedHits
    total: float | None = None
    event_count: int | None = None
    reason: Reason | None = None
    """The rule's reason with the events' fields in it. It is None if the reason names none."""

    @property
    def last(self) -> Hit:
        return self.hits[-1]

    @cached_property
    def alert_id(self) -> str:
        """Return the alert's id. Unless it repeats, a correlation has one in each session."""
        is_single = self.rule.is_correlation and not self.rule.repeat
        return alert_id_of(self.rule, self.last.session, "" if is_single else self.last.fact)

    def listed(self) -> Listed:
        """Return the match as a finding, with the ids of the events that are to be loaded."""
        finding = Finding(
            alert_id=self.alert_id,
            timestamp=self.last.timestamp,
            rule_id=self.rule.id,
            title=self.rule.title,
            severity=self.rule.severity,
            posture=self.rule.posture,
            harness=self.last.session[0],
            session_id=self.last.session[1],
            reason=self.reason.text if self.reason else self.rule.reason,
            events=[],
            total=self.total,
            event_count=self.event_count,
        )
        return Listed(finding, [hit.event_id for hit in self.hits])


def alert_id_of(rule: Compiled, session: SessionKey, fact: str) -> str:
    return derive_id("alert", rule.id, *session, fact)


def evaluate(database: Database, rules: Sequence[Compiled]) -> list[Match]:
    """Return every match of these rules in the whole store."""
    hits, lineage = hits_of(database, rules, "true"), Lineage(database)
    matches = [match for rule in rules for match in matches_among(rule, hits[rule.id], lineage)]
    return with_reasons(database, matches)


def hits_of(
    database: Database, rules: Sequence[Compiled], rows: str, **parameters: object
) -> dict[str, list[Hit]]:
    """Return the hits by rule id, among the events that the SQL condition `rows` selects."""
    conditions = [
        f"CASE WHEN {sql} THEN {_label(rule, number, step)} END"
        for number, rule in enumerate(rules)
        for step, sql in enumerate(rule.steps)
    ]
    hits: dict[str, list[Hit]] = defaultdict(list)
    if not rules:
        return hits
    found: list[tuple[Any, ...]] = []
    with log.timed(f"running the conditions of {len(rules)} rules"):
        for part in split_condition(database, rows, **parameters):
            sql = _HITS.format(conditions=", ".join(conditions), rows=part)
            found += database.run(sql, **parameters)
    meanings = {labels: _read_labels(rules, labels) for labels in {row[-1] for row in found}}
    for row in found:
        for rule_id, steps, amount in meanings[row[-1]]:
            hits[rule_id].append(Hit._make((row[0], row[1:3], *row[3:-1], steps, amount)))
    return hits


def _read_labels(rules: Sequence[Compiled], labels: str) -> list[tuple[str, int, float]]:
    """Return the id, the steps and the amount of each rule that an event's labels name."""
    steps: dict[str, int] = defaultdict(int)
    amounts: dict[str, float] = {}
    for number, step, amount in (label.split(":") for label in labels.split()):
        steps[rules[int(number)].id] |= 1 << int(step)
        amounts[rules[int(number)].id] = float(amount or 0)
    return [(rule_id, bits, amounts[rule_id]) for rule_id, bits in steps.items()]


def _label(rule: Compiled, number: int, step: int) -> str:
    """Return the SQL for the word `rule:step:amount`, which says what an event has matched."""
    if rule.amount:
        return f"concat('{number}:{step}:', {rule.amount}, ' ')"
    return f"'{number}:{step}: '"


def matches_among(rule: Compiled, hits: Iterable[Hit], lineage: Lineage) -> list[Match]:
    """Return the rule's matches, given all of its hits in the sessions that matter."""
    if rule.at_least:
        groups = grouped(rule, hits, lineage.chain_of).values()
        return [Match(rule, *found) for group in groups for found in times_reached(rule, group)]
    # Sessions that cannot affect one another are searched apart, so that the order of one
    # session's events does not depend on which others are loaded.
    families: dict[SessionKey, list[Hit]] = defaultdict(list)
    for hit in hits:
        family = lineage.family_of(hit.session) if rule.scope == "lineage" else hit.session
        families[family].append(hit)
    return [
        Match(rule, found)
        for family_hits in families.values()
        for found in find_matches(rule, family_hits, lineage.ancestors)
    ]


def with_reasons(database: Database, matches: Sequence[Match]) -> list[Match]:
    """Return the matches with the fields that their reasons name filled in."""
    return [
        msgspec.structs.replace(match, reason=reason) if reason else match
        for match, reason in zip(matches, fill_reasons(database, matches), strict=True)
    ]
