"""Chooses alerts by what a person typed, and acknowledges, dismisses or reopens them."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from typing import Literal

import msgspec

from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.model.finding import Status
from ..store import Database, reading
from ..store.alerts import AlertFilter, full_alert_id
from ..store.triage import alert_ids_of_rule, rules_with_alerts, set_status, statuses_of

ChosenStatus = Literal["open", "acknowledged", "dismissed"]
"""The statuses that a person can set. Only Beacon resolves an alert."""

_LONGEST_NOTE = 2000
# A change to a whole group of alerts must not bring back those that were already dealt with.
CHANGED_IN_A_GROUP: dict[ChosenStatus, tuple[Status, ...]] = {
    "acknowledged": ("open",),
    "dismissed": ("open", "acknowledged"),
    "open": ("acknowledged", "dismissed"),
}


class Triaged(msgspec.Struct):
    """What a change of status did."""

    status: ChosenStatus
    changed: list[str]
    """The ids of the alerts that changed."""
    unchanged: dict[Status, int]
    """How many of the chosen alerts were left as they were, by their status."""


def alert_filter(
    database: Database,
    *,
    statuses: Collection[Status] = (),
    rule: str | None = None,
    session: str | None = None,
    harness: str | None = None,
    project: str | None = None,
) -> AlertFilter:
    """Return the filter that these names mean. A name that means nothing is an error."""
    key = place = None
    if rule is not None:
        _require_rule(database, rule)
    if session is not None:
        from ..store.queries.browsing import stored_session

        key = stored_session(database, session, harness)
    if project:
        from ..sync.places import place_named

        place = place_named(database, project)
    return AlertFilter(statuses, rule, harness, key, place)


def change_status(
    status: ChosenStatus, ids: Sequence[str] = (), rule: str | None = None, note: str | None = None
) -> Triaged:
    """Set the status of the alerts whose ids start with `ids`, or of one rule's alerts.

    If any id is wrong, nothing changes. An empty `note` removes the note.
    """
    if bool(ids) == (rule is not None):
        raise BeaconError("give either the ids of alerts or --rule. `beacon alerts` lists both.")

    def choose(database: Database) -> list[str]:
        if rule is None:
            return [full_alert_id(database, prefix) for prefix in ids]
        _require_rule(database, rule)
        return alert_ids_of_rule(database, rule)

    return _change(status, choose, note, is_group=rule is not None)


def change_status_of_group(
    status: ChosenStatus, ids: Sequence[str], note: str | None = None
) -> Triaged:
    """Set the status of the alerts with these full ids, as for all of one rule's alerts."""
    return _change(status, lambda _: ids, note, is_group=True)


def _change(
    status: ChosenStatus,
    choose: Callable[[Database], Sequence[str]],
    note: str | None,
    *,
    is_group: bool,
) -> Triaged:
    from ..ingest.redaction import Redactor
    from ..store.writer import Writer

    if note and len(note) > _LONGEST_NOTE:
        raise BeaconError(f"the note is longer than {_LONGEST_NOTE:,} characters. Shorten it.")
    config = load_config()
    note = note and Redactor.configured(config.capture).redact(note.strip())
    with reading() as database:
        done = _plan(database, status, choose(database), note, is_group)
    if done.changed:
        with Writer(config, needs_round=False) as writer, writer.transaction() as database:
            # A sync may have changed the alerts since they were read.
            done = _plan(database, status, choose(database), note, is_group)
            set_status(database, done.changed, status, note)
    return done


def _plan(
    database: Database, status: ChosenStatus, ids: Sequence[str], note: str | None, is_group: bool
) -> Triaged:
    def changes(old: Status, old_note: str | None) -> bool:
        if is_group:
            return old in CHANGED_IN_A_GROUP[status]
        return old != status or note not in (None, old_note or "")

    before = statuses_of(database, ids)
    changed = [alert_id for alert_id, state in before.items() if changes(*state)]
    left: list[Status] = [state[0] for state in before.values() if not changes(*state)]
    return Triaged(status, changed, dict(Counter(left)))


def _require_rule(database: Database, rule_id: str) -> None:
    """Raise an error unless the rule is installed, or has left alerts behind."""
    if rule_id in (known := rules_with_alerts(database)):
        return
    from ..rules.library import load_installed

    if rule_id not in (known := known | load_installed().rules.keys()):
        near = get_close_matches(rule_id, known, n=1)
        raise BeaconError(
            f'no rule has the id "{rule_id}". '
            + (f"Did you mean {near[0]}? " if near else "")
            + "`beacon rules list` lists the rules."
        )
