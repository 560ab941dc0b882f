"""Runs rules over the store: all their conditions in one pass of SQL, and then correlation."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ..core import log
from ..core.model.event import SessionKey
from ..core.model.finding import Finding
from ..core.model.handoff_graph import Graph
from ..core.model.ids import derive_id
from ..core.model.links import KINDS
from ..store import Database
from ..store.alerts import Listed
from ..store.lineage import load_graph
from ..store.paging import split_condition
from .correlation import Hit, MatchedHits, find_matches
from .model import Compiled

_HITS = """
    SELECT
        event_id::VARCHAR, harness, session_id, timestamp, position,
        CASE
            WHEN call_id <> '' AND category IN ('tool', 'command', 'file', 'mcp')
            THEN concat(call_id, ' ', file_path)
            ELSE fact_id::VARCHAR
        END,
        md5(concat_ws(' ', action, prompt_text, message_text, command, file_path)),
        road,
        road = 0 OR fact_id <> event_id,
        matched
    FROM (SELECT *, concat({conditions}) AS matched FROM events WHERE {rows})
    WHERE matched <> '' AND withdrawn IS NULL
"""


class Match(NamedTuple):
    """A rule, and the events that together satisfy it."""

    rule: Compiled
    hits: MatchedHits

    @property
    def last(self) -> Hit:
        return self.hits[-1]

    @property
    def alert_id(self) -> str:
        """Return the alert's id. A correlation has one in a session, whichever events matched."""
        fact = self.last.fact if len(self.hits) == 1 else ""
        return derive_id("alert", self.rule.id, *self.last.session, fact)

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
            reason=self.rule.reason,
            events=[],
        )
        return Listed(finding, [hit.event_id for hit in self.hits])


def hits_of(
    database: Database, rules: Sequence[Compiled], rows: str, **parameters: object
) -> dict[str, list[Hit]]:
    """Return the hits by rule id, among the events that the SQL condition `rows` selects."""
    conditions = [
        f"CASE WHEN {sql} THEN '{number}:{step} ' END"
        for number, rule in enumerate(rules)
        for step, sql in enumerate(rule.steps)
    ]
    hits: dict[str, list[Hit]] = defaultdict(list)
    found: list[tuple[Any, ...]] = []
    with log.timed(f"running the conditions of {len(rules)} rules"):
        for part in split_condition(database, rows, **parameters):
            sql = _HITS.format(conditions=", ".join(conditions), rows=part)
            found += database.run(sql, **parameters)
    for event_id, harness, session_id, *rest, matched in found:
        steps: dict[str, int] = defaultdict(int)
        for number, step in (pair.split(":") for pair in matched.split()):
            steps[rules[int(number)].id] |= 1 << int(step)
        for rule_id, bits in steps.items():
            hits[rule_id].append(Hit._make((event_id, (harness, session_id), *rest, bits)))
    return hits


def evaluate(database: Database, rules: Sequence[Compiled], after: int = 0) -> list[Match]:
    """Return every match that a row with a revision above `after` can have caused."""
    if not rules:
        return []
    hits = hits_of(database, rules, "revision > $after", after=after)
    graph = cache(lambda: load_graph(database, KINDS))
    correlations = [rule for rule in rules if len(rule.steps) > 1]
    if after and correlations:
        # Earlier steps may lie in older rows, and a new link can join old steps up.
        affected = {hit.session for rule in correlations for hit in hits[rule.id]}
        if any(rule.scope == "lineage" for rule in correlations):
            affected |= _newly_linked(database, after)
            affected = graph().with_relatives(affected) if affected else affected
        if affected:
            rows = "session_id IN (SELECT unnest($ids::VARCHAR[]))"
            hits |= hits_of(database, correlations, rows, ids=[key[1] for key in affected])

    @cache
    def ancestors(session: SessionKey) -> set[SessionKey]:
        return set(Graph.paths_from(session, graph().parents))

    return [
        Match(rule, found)
        for rule in rules
        for found in find_matches(rule, hits[rule.id], ancestors)
    ]


def _newly_linked(database: Database, after: int) -> set[SessionKey]:
    """Return the sessions that have gained a handoff link since revision `after`."""
    return set(
        database.run(
            """SELECT harness, session_id FROM events
            WHERE revision > $after AND action = 'session.handoff'""",
            after=after,
        )
    )
