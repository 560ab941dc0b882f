"""Runs rules over everything in the store, for `beacon scan`."""

from pathlib import Path

from ..core import log
from ..core.errors import BeaconError
from ..core.model.finding import SEVERITIES
from ..rules.cache import RuleCache
from ..rules.engine import evaluate
from ..rules.files import rule_files
from ..rules.library import Library, load_files, load_installed
from ..store import reading
from ..store.alerts import Listed


def scan_store(
    rules: Path | None = None, session: str | None = None
) -> tuple[list[Listed], list[str]]:
    """Return the findings, most severe first, and any warnings. Nothing is stored."""
    library = _load_rules(rules) if rules else load_installed()
    with log.timed("the scan"), reading() as database:
        matches = evaluate(database, library.enabled())
    found = [match.listed() for match in matches if (session or "") in match.last.session[1]]
    return sorted(found, key=_most_severe_first), library.warnings


def _most_severe_first(listed: Listed) -> tuple[object, ...]:
    each = listed.finding
    return -SEVERITIES.index(each.severity), each.rule_id, each.timestamp, each.alert_id


def _load_rules(path: Path) -> Library:
    cache = RuleCache("scanned-rules")
    library = load_files(rule_files(path), cache)
    cache.save()
    if not library.rules:
        raise BeaconError("\n".join([f"no rule in {path} could be loaded.", *library.warnings]))
    return library
