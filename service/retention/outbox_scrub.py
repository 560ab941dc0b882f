"""Removes forgotten or redacted text from the alerts that still wait for a sink.

Each of those alerts carries its own copy of the events that matched, and of the details that come
from them.
"""

from collections.abc import Collection, Iterator

import msgspec

from ...core.model.decoding import Json, as_object
from ...core.model.event import Event, SessionKey
from ...core.model.finding import Finding
from ...core.model.to_agent_beacon import to_agent_beacon
from ...forward.sinks.outbox import revise_entries
from ...ingest.redaction import Redactor
from ...store import Database
from ...store.alert_queue import alerts_by_id
from ...store.alerts import with_events
from ...store.derived_fields import events_with_derived_fields

_DETAILS = ("reason", "user", "host", "project", "handoff", "outcome", "note")
_LINK_KEYS = ("source_harness", "source_session_id", "verified")


def scrub_outbox(
    database: Database, redactor: Redactor, forgotten: Collection[SessionKey] = ()
) -> int:
    """Replace each queued alert's events and details with what the store now holds.

    Return the number of queued alerts that were changed or removed.
    """

    def scrub_page(alerts: list[Finding]) -> Iterator[Finding | None]:
        ids = {_field(event, "event", "id") for alert in alerts for event in alert.events}
        stored = events_with_derived_fields(database, ids)
        listed = alerts_by_id(database, [alert.alert_id for alert in alerts])
        current = {
            each.alert_id: msgspec.structs.replace(each, events=[])
            for each in with_events(database, listed)
        }
        return (scrubbed(alert, stored, current.get(alert.alert_id)) for alert in alerts)

    def scrubbed(
        alert: Finding, stored: dict[str, Event], current: Finding | None
    ) -> Finding | None:
        if (alert.harness, alert.session_id) in forgotten:
            return None
        kept = {_field(e, "event", "id"): e for e in alert.events if _session(e) not in forgotten}
        events = [
            to_agent_beacon(stored[key]) if key in stored else redactor.redact_json(event)
            for key, event in kept.items()
        ]
        details = {
            name: getattr(current or alert, name) for name in _DETAILS if getattr(alert, name)
        }
        if not current:
            details = without_the_store(alert, details, has_changed=events != alert.events)
        clean = {name: redactor.redact_json(value) for name, value in details.items()}
        return msgspec.structs.replace(alert, events=events, **clean)

    def without_the_store(alert: Finding, details: Json, *, has_changed: bool) -> Json:
        """Take out of the details what a pruned alert may still quote."""
        link = alert.handoff or {}
        if (link.get("source_harness"), link.get("source_session_id")) in forgotten:
            details["handoff"] = {key: link[key] for key in _LINK_KEYS if key in link}
        # A reason may quote only the start of a secret, which no pattern would match.
        return details | ({"reason": alert.title} if has_changed else {})

    return revise_entries(scrub_page)


def _session(event: Json) -> SessionKey:
    return _field(event, "harness", "name"), _field(event, "session", "id")


def _field(event: Json, group: str, name: str) -> str:
    return as_object(event.get(group)).get(name, "")
