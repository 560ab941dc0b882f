"""Compares what the rules find now with the stored alerts, and lists the changes to make."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ..core.model.times import now, to_store_time
from ..store.raised_alerts import AlertRow
from .correlation import is_duplicate
from .engine import Match, alert_id_of
from .rechecks import Rechecked

_RESOLVED = "resolved"
_RESOLVED_NOTE = "The rule no longer matches."


class AlertUpdates:
    """The alerts that are to be added or changed."""

    def __init__(self, stored: Iterable[AlertRow]) -> None:
        """Take the stored alerts of all the sessions in which the rules have a match."""
        self._stored = {alert.alert_id: alert for alert in stored}
        self._by_text: dict[tuple[object, ...], list[AlertRow]] = defaultdict(list)
        for alert in self._stored.values():
            self._by_text[alert.rule_id, alert.session, alert.echo].append(alert)
        self.changed: dict[str, AlertRow] = {}
        self.new: list[tuple[Match, AlertRow]] = []
        """The alerts that nobody has heard of yet, each with its match."""

    def apply(self, result: Rechecked) -> None:
        if result.rule.at_least:
            self._apply_threshold(result)
            return
        standing: set[str] = set()
        for match in result.matches:
            if stored := self._stored_for(match):
                standing.add(stored.alert_id)
                self._confirm(stored, match)
            else:
                self._add(match)
        for alert in result.in_doubt:
            if alert.alert_id not in standing and alert.status in ("open", "acknowledged"):
                self._resolve(alert)

    def _stored_for(self, match: Match) -> AlertRow | None:
        """Return the match's alert, also if that was raised on another channel's report."""
        hit = match.last
        if stored := self._stored.get(match.alert_id):
            return stored
        # A correlation has an alert with this id if it was raised before the rule had `repeat`.
        single_id = match.rule.repeat and alert_id_of(match.rule, hit.session, "")
        for alert in self._by_text[match.rule.id, hit.session, hit.echo]:
            other = hit._replace(road=alert.road, has_shared_id=alert.has_shared_id)
            if is_duplicate(hit, other):
                return alert
        single = self._stored.get(single_id or "")
        return single if single and single.event_ids[-1] == hit.event_id else None

    def _apply_threshold(self, result: Rechecked) -> None:
        """Apply one group's matches. Events that arrive late can move a match to another event."""
        ids = {match.alert_id for match in result.matches}
        moved: dict[str, list[AlertRow]] = defaultdict(list)
        raised_elsewhere: set[str] = set()
        for alert in result.in_doubt:
            if alert.alert_id in ids:
                continue
            nearest = min(
                result.matches, key=lambda m: abs(m.last.timestamp - alert.timestamp), default=None
            )
            if not nearest or abs(nearest.last.timestamp - alert.timestamp) > result.rule.window:
                if alert.alert_id not in result.unprovable:
                    self._resolve(alert)
            elif alert.is_foreign:
                raised_elsewhere.add(nearest.alert_id)
            else:
                moved[nearest.alert_id].append(alert)
                self._save(replace(alert, replaced_by=nearest.alert_id, queued_revision=None))
        for match in result.matches:
            stored, former = self._stored.get(match.alert_id), moved[match.alert_id]
            if stored and stored.is_foreign:
                continue
            if former and (not stored or stored.replaced_by or stored.status == _RESOLVED):
                self._save(_continuing(_as_row(match), former[0]))
            elif stored:
                self._confirm(stored, match)
            elif match.alert_id not in raised_elsewhere:
                self._add(match)

    def _add(self, match: Match) -> None:
        alert = _as_row(match)
        self.new.append((match, alert))
        self._save(alert)

    def _confirm(self, stored: AlertRow, match: Match) -> None:
        """Update an alert whose cause is there, and open it again if it was resolved."""
        if stored.is_foreign:
            return
        alert = stored
        if (match.rule.at_least or match.rule.repeat) and stored.alert_id == match.alert_id:
            alert = replace(_continuing(_as_row(match), stored), revision=stored.revision)
        if stored.status == _RESOLVED:
            alert = _with_status(
                alert, "open", None if alert.note == _RESOLVED_NOTE else alert.note
            )
        if alert != stored:
            self._save(alert)

    def _resolve(self, alert: AlertRow) -> None:
        # Only its sender can tell whether another machine's alert still holds.
        if not alert.is_foreign:
            self._save(_with_status(alert, _RESOLVED, alert.note or _RESOLVED_NOTE))

    def _save(self, alert: AlertRow) -> None:
        self.changed[alert.alert_id] = alert


def _with_status(alert: AlertRow, status: str, note: str | None) -> AlertRow:
    return replace(alert, status=status, note=note, status_changed_at=to_store_time(now()))


def _continuing(alert: AlertRow, former: AlertRow) -> AlertRow:
    """Return the alert with the former one's status, and its place among what sinks are sent."""
    return replace(
        alert,
        status=former.status,
        note=former.note,
        status_changed_at=former.status_changed_at,
        queued_revision=former.queued_revision,
    )


def _as_row(match: Match) -> AlertRow:
    rule, hit = match.rule, match.last
    return AlertRow(
        alert_id=match.alert_id,
        timestamp=hit.timestamp,
        rule_id=rule.id,
        title=rule.title,
        severity=rule.severity,
        posture=rule.posture,
        harness=hit.session[0],
        session_id=hit.session[1],
        reason=match.reason.text if match.reason else rule.reason,
        reason_without_text=match.reason and match.reason.without_text,
        event_ids=[step.event_id for step in match.hits],
        echo=hit.echo,
        road=hit.road,
        has_shared_id=hit.has_shared_id,
        total=match.total,
        event_count=match.event_count,
    )
