"""Runs rules over everything in the store, for `beacon scan`."""

from pathlib import Path

from ..core import log
from ..core.errors import BeaconError
from ..core.model.finding import SEVERITIES, Finding
from ..rules.cache import RuleCache
from ..rules.engine import evaluate, findings_of
from ..rules.files import rule_files
from ..rules.library import Library, load_files, load_installed
from ..store import reading


def scan_store(
    rules: Path | None = None, session: str | None = None
) -> tuple[list[Finding], list[str]]:
    """Return the findings, most severe first, and any warnings. Nothing is stored."""
    library = _load_rules(rules) if rules else load_installed()
    with log.timed("the scan"), reading() as database:
        matches = evaluate(database, library.enabled())
        chosen = [match for match in matches if (session or "") in match.last.session[1]]
        findings = findings_of(database, chosen)
    findings.sort(key=lambda f: (-SEVERITIES.index(f.severity), f.rule_id, f.timestamp, f.alert_id))
    return findings, library.warnings


def _load_rules(path: Path) -> Library:
    cache = RuleCache("scanned-rules")
    library = load_files(rule_files(path), cache)
    cache.save()
    if not library.rules:
        raise BeaconError("\n".join([f"no rule in {path} could be loaded.", *library.warnings]))
    return library
