"""Removes forgotten or redacted text from the alerts that still wait for a sink.

Each of those alerts carries its own copy of the events that matched.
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
from ...store.events import events_by_id


def scrub_outbox(
    database: Database, redactor: Redactor, forgotten: Collection[SessionKey] = ()
) -> int:
    """Replace each queued alert's events with what the store now holds.

    Return the number of queued alerts that were changed or removed.
    """

    def scrub_page(alerts: list[Finding]) -> Iterator[Finding | None]:
        ids = {_field(event, "event", "id") for alert in alerts for event in alert.events}
        stored = events_by_id(database, ids)
        return (scrubbed(alert, stored) for alert in alerts)

    def scrubbed(alert: Finding, stored: dict[str, Event]) -> Finding | None:
        if (alert.harness, alert.session_id) in forgotten:
            return None
        kept = {_field(e, "event", "id"): e for e in alert.events if _session(e) not in forgotten}
        events = [
            to_agent_beacon(stored[key]) if key in stored else redactor.redact_json(event)
            for key, event in kept.items()
        ]
        return msgspec.structs.replace(alert, events=events)

    return revise_entries(scrub_page)


def _session(event: Json) -> SessionKey:
    return _field(event, "harness", "name"), _field(event, "session", "id")


def _field(event: Json, group: str, name: str) -> str:
    return as_object(event.get(group)).get(name, "")
