"""Works out what the rows that have changed since a revision mean for each rule's alerts.

Only the sessions and the stretch of time that those rows can affect are searched again.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ..core.model.event import SessionKey
from ..store import Database
from ..store.raised_alerts import (
    AlertRow,
    SessionAlerts,
    alerts_of_rule,
    changed_evidence,
    places_of,
    with_deleted_events,
)
from ..store.rule_inputs import (
    Change,
    changed_actions,
    changed_links,
    changed_subagents,
    changes_since,
    deleted_sessions,
    have_projects_changed,
)
from .correlation import Hit
from .engine import Match, hits_of, matches_among
from .lineage import Lineage
from .model import Compiled
from .threshold import Group, group_of, grouped, times_reached

_IN_SESSIONS = "session_id IN (SELECT unnest($ids::VARCHAR[]))"
_event_id = attrgetter("event_id")


class Rechecked(NamedTuple):
    """What one rule finds now, in a part of the history."""

    rule: Compiled
    matches: list[Match]
    in_doubt: list[AlertRow]
    """The stored alerts in that part. One that is not among the matches no longer holds."""
    unprovable: Collection[str] = ()
    """The ids of alerts that stand even so, since events that they counted may be deleted."""
    history: Collection[str] = ()
    """The ids of matches that were complete before the new rows came. They are not sent."""


class Recheck:
    """One run of some rules over the rows that have a revision above `after`."""

    def __init__(
        self, database: Database, rules: Sequence[Compiled], after: int, alerts: SessionAlerts
    ) -> None:
        self._database, self._rules, self._after, self._alerts = database, rules, after, alerts
        self._lineage = Lineage(database)
        # DuckDB takes far longer to plan a condition than to run it over a few rows.
        actions = changed_actions(database, after)
        concerned = [rule for rule in rules if not rule.actions or actions & set(rule.actions)]
        self._new_hits = hits_of(database, concerned, "revision > $after", after=after)

    def results(self) -> list[Rechecked]:
        thresholds = [rule for rule in self._rules if rule.at_least]
        correlations = [rule for rule in self._rules if rule.is_correlation]
        simple = [rule for rule in self._rules if not (rule.at_least or rule.is_correlation)]
        return [
            *map(self._simple_rule, simple),
            *self._correlations(correlations),
            *(result for rule in thresholds for result in self._threshold(rule)),
        ]

    @cached_property
    def _changed_evidence(self) -> dict[str, set[str]]:
        return changed_evidence(self._database, self._after)

    @cached_property
    def _alerts_near_changes(self) -> list[AlertRow]:
        return self._alerts.of(self._changed_evidence.keys())

    @cached_property
    def _changed_links(self) -> list[tuple[SessionKey, SessionKey]]:
        return changed_links(self._database, self._after)

    @cached_property
    def _relinked(self) -> set[SessionKey]:
        return {end for link in self._changed_links for end in link if end[1]}

    @cached_property
    def _deleted(self) -> list[SessionKey]:
        return deleted_sessions(self._database)

    @cached_property
    def _changes(self) -> list[Change]:
        return changes_since(self._database, self._after)

    def _changed_events(self, alert: AlertRow) -> set[str]:
        return self._changed_evidence.get(alert.session_id, set()).intersection(alert.event_ids)

    def _simple_rule(self, rule: Compiled) -> Rechecked:
        hits = self._new_hits[rule.id]
        still_matching = {hit.event_id for hit in hits}
        in_doubt = [
            alert
            for alert in self._alerts_near_changes
            if alert.rule_id == rule.id and self._changed_events(alert) - still_matching
        ]
        return Rechecked(rule, matches_among(rule, hits, self._lineage), in_doubt)

    def _correlations(self, rules: Sequence[Compiled]) -> list[Rechecked]:
        """Search whole sessions, since earlier steps may be in old rows that a new link joins."""
        ids = {rule.id for rule in rules}
        affected = {hit.session for rule in rules for hit in self._new_hits[rule.id]}
        affected |= {alert.session for alert in self._alerts_near_changes if alert.rule_id in ids}
        if any(rule.scope == "lineage" for rule in rules):
            affected = self._lineage.with_relatives(affected | self._relinked)
        if not affected:
            return []
        session_ids = [session_id for _, session_id in affected]
        hits = self._new_hits
        if self._after:
            hits = hits_of(self._database, rules, _IN_SESSIONS, ids=session_ids)
        stored = self._alerts.of(session_ids)
        return [self._correlation(rule, hits[rule.id], stored) for rule in rules]

    def _correlation(self, rule: Compiled, hits: list[Hit], stored: list[AlertRow]) -> Rechecked:
        matching = {hit.event_id for hit in hits}
        # An alert stands if it lost an event only because that was forgotten, or the rule edited.
        in_doubt = [
            alert
            for alert in stored
            if alert.rule_id == rule.id
            and (matching.issuperset(alert.event_ids) or self._changed_events(alert) - matching)
        ]
        matches = matches_among(rule, hits, self._lineage)
        history = self._complete_before(rule, matches) if rule.repeat else ()
        return Rechecked(rule, matches, in_doubt, history=history)

    def _complete_before(self, rule: Compiled, matches: list[Match]) -> set[str]:
        """Return the ids of the matches that neither a new event nor a new link has brought about.

        A rule that is new or edited, or has lost an exception, finds these in a session's past.
        """
        new = {hit.event_id for hit in self._new_hits[rule.id]}
        targets = {target for _, target in self._changed_links}
        return {
            match.alert_id
            for match in matches
            if new.isdisjoint(map(_event_id, match.hits))
            and (
                not targets
                or all(hit.session == match.last.session for hit in match.hits)
                or targets.isdisjoint(self._lineage.ancestors(match.last.session))
            )
        }

    def _threshold(self, rule: Compiled) -> list[Rechecked]:
        """Return a result for each group that has changed, from its earliest change on."""
        stored = self._alerts_by_group(rule)
        starts = self._starts(rule, stored)
        if not starts:
            return []
        hits = self._hits_for(rule, starts) if self._after else self._new_hits[rule.id]
        groups = grouped(rule, hits, self._lineage.chain_of)
        results: list[Rechecked] = []
        for group, start in starts.items():
            standing = [
                alert
                for alert in stored.get(group, [])
                if alert.status != "resolved" and not alert.replaced_by
            ]
            last = max((a.timestamp for a in standing if a.timestamp < start), default=None)
            reached = times_reached(rule, groups.get(group, []), start, last)
            # An alert without a count is from a time when the rule was not yet a threshold.
            in_doubt = [a for a in standing if a.timestamp >= start and a.event_count is not None]
            matches = [Match(rule, *each) for each in reached]
            found = {match.alert_id for match in matches}
            lost = [alert for alert in in_doubt if alert.alert_id not in found]
            results.append(Rechecked(rule, matches, in_doubt, self._unprovable(rule, group, lost)))
        return results

    def _unprovable(self, rule: Compiled, group: Group, alerts: list[AlertRow]) -> set[str]:
        """Return the ids of those alerts whose total may have included events that are deleted."""
        if not alerts or not self._deleted:
            return set()
        # A deleted session's host and project are not known, so those go by the alert's sample.
        if any(self._group(rule, session, "", "") == group for session in self._deleted):
            return {alert.alert_id for alert in alerts}
        return with_deleted_events(self._database, alerts)

    def _group(self, rule: Compiled, session: SessionKey, host: str, project: str) -> Group:
        return group_of(rule, session, host, project, self._lineage.chain_of)

    def _alerts_by_group(self, rule: Compiled) -> dict[Group, list[AlertRow]]:
        alerts = alerts_of_rule(self._database, rule.id)
        needs_places = alerts and rule.scope in ("host", "project")
        places = places_of(self._database, alerts) if needs_places else {}
        groups: dict[Group, list[AlertRow]] = defaultdict(list)
        for alert in alerts:
            place = places.get(alert.event_ids[-1], ("", ""))
            groups[self._group(rule, alert.session, *place)].append(alert)
        return groups

    def _starts(self, rule: Compiled, stored: dict[Group, list[AlertRow]]) -> dict[Group, datetime]:
        """Return the time from which each group's total may have changed."""
        changes = [
            Change(h.session, h.host, h.project, h.timestamp) for h in self._new_hits[rule.id]
        ]
        # A row that does not match can take a finding away, or change the cost of another row.
        if self._after and (changes or stored or rule.amount):
            changes += self._changes
        times = [(self._group(rule, *change[:3]), change.timestamp) for change in changes]
        times += [
            (group, alert.timestamp)
            for group, alerts in stored.items()
            for alert in alerts
            if self._changed_events(alert)
        ]
        if self._after:
            times += [(group, datetime.min) for group in self._regrouped(rule, stored)]
        return dict(sorted(times, key=lambda pair: pair[1], reverse=True))

    def _regrouped(self, rule: Compiled, stored: dict[Group, list[AlertRow]]) -> set[Group]:
        """Return the groups that may have gained or lost whole sessions."""
        if rule.scope == "lineage":
            moved = self._relinked | changed_subagents(self._database, self._after)
            return set(map(self._lineage.chain_of, moved))
        if rule.scope == "project" and have_projects_changed(self._database, self._after):
            everywhere = changes_since(self._database, 0)
            return {*stored, *(self._group(rule, *change[:3]) for change in everywhere)}
        return set()

    def _hits_for(self, rule: Compiled, starts: dict[Group, datetime]) -> list[Hit]:
        """Load the hits of these groups, from one window before the earliest start."""
        sessions: list[SessionKey] = [group for group in starts if isinstance(group, tuple)]
        if rule.scope == "lineage":
            sessions += self._lineage.members_of(starts)
        names = [group for group in starts if isinstance(group, str)]
        column = "host" if rule.scope == "host" else "project"
        in_groups = _IN_SESSIONS
        if names:
            in_groups += f" OR coalesce({column}, '') IN (SELECT unnest($names::VARCHAR[]))"
        return hits_of(
            self._database,
            [rule],
            f"timestamp >= $since AND ({in_groups})",
            since=max(min(starts.values()), datetime.min + rule.window) - rule.window,
            ids=[session_id for _, session_id in sessions],
            **({"names": names} if names else {}),
        )[rule.id]
