"""Runs rules over everything in the store, for `beacon scan`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..core import log
from ..core.errors import BeaconError
from ..core.model.finding import SEVERITIES, Finding, Severity, at_least
from ..core.model.times import as_utc, to_store_time
from ..rules.cache import RuleCache
from ..rules.engine import evaluate
from ..rules.files import rule_files
from ..rules.library import Library, load_files, load_installed
from ..rules.model import Compiled
from ..store.alerts import Listed, start_reading
from ..store.locks import reading_in_parallel


class RuleSummary(msgspec.Struct):
    """What one rule found in a scan."""

    rule_id: str
    severity: Severity
    findings: int
    sessions: int
    first: datetime | None
    last: datetime | None


class Scan(NamedTuple):
    found: list[Listed]
    """The findings, most severe first."""
    asked_for: list[Compiled]
    """The rules that were named by id."""
    warnings: list[str]
    shown: Iterable[Finding]
    """The findings of the severity to show, with their events. They can be read only once."""

    def summary(self) -> list[RuleSummary]:
        """Return a row for each rule that found something or was asked for, most severe first."""
        by_rule: dict[tuple[str, Severity], list[Finding]] = {
            (rule.id, rule.severity): [] for rule in self.asked_for
        }
        for finding in (each.finding for each in self.found):
            by_rule.setdefault((finding.rule_id, finding.severity), []).append(finding)
        rows = [_summary_of(*rule, findings) for rule, findings in by_rule.items()]
        return sorted(rows, key=lambda r: (-SEVERITIES.index(r.severity), -r.findings, r.rule_id))


def scan_store(
    rules: Path | None = None,
    session: str | None = None,
    *,
    since: datetime | None = None,
    rule_ids: Sequence[str] = (),
    show_from: Severity | None = None,
) -> Scan:
    """Run the enabled rules, or those with these ids, whether enabled or not. Nothing is stored.

    With `show_from`, the events of the findings of that severity or higher are loaded too.
    """
    library = _load_rules(rules) if rules else load_installed()
    listed_by = f"beacon rules lint {rules}" if rules else "beacon rules list"
    asked_for = [library.require(each, listed_by).rule for each in dict.fromkeys(rule_ids)]
    chosen = asked_for or library.enabled()
    # The whole store is searched, since a recent finding can rest on events from before `since`.
    earliest = to_store_time(since)
    with log.timed("the scan"), reading_in_parallel() as database:
        found = [
            match.listed()
            for match in evaluate(database, chosen)
            if (session or "") in match.last.session[1] and match.last.timestamp >= earliest
        ]
        found.sort(key=_most_severe_first)
        to_show = [f for f in found if show_from and at_least(f.finding.severity, show_from)]
        shown = start_reading(database, to_show)
    concerned = [rule.id for rule in chosen] if rules or rule_ids else None
    warnings = library.warnings + library.exceptions.warnings(concerned)
    return Scan(found, asked_for, warnings, shown)


def _summary_of(rule_id: str, severity: Severity, findings: list[Finding]) -> RuleSummary:
    sessions = {(each.harness, each.session_id) for each in findings if each.session_id}
    times = [as_utc(each.timestamp) for each in findings]
    first, last = min(times, default=None), max(times, default=None)
    return RuleSummary(rule_id, severity, len(findings), len(sessions), first, last)


def _most_severe_first(listed: Listed) -> tuple[object, ...]:
    each = listed.finding
    return -SEVERITIES.index(each.severity), each.rule_id, each.timestamp, each.alert_id


def _load_rules(path: Path) -> Library:
    cache = RuleCache("scanned-rules")
    library = load_files(rule_files(path), cache)
    cache.save()
    if not library.rules:
        raise BeaconError("\n".join([f"no rule in {path} could be loaded.", *library.warnings]))
    return library.with_exceptions()
