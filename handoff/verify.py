"""Which session took each issued brief up: the links that this gives, and verifies."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..core.model.event import HANDOFF, Event, SessionKey
from ..core.model.times import CLOCK_SLACK, as_utc, to_store_time
from ..ingest.links import link_from
from ..store import Database
from ..store.batch import Batch
from ..store.brief_uses import BriefUse, add_brief_uses, brief_uses
from ..store.events import events_where
from ..store.issued_briefs import Issued, load_records, recorded_ids, save_record
from ..store.writer import Writer
from .git import project_of


class Sighting(NamedTuple):
    issued: Issued
    event: Event
    """The link that was claimed, or the event that showed the brief's id."""
    verified: bool


def verify_briefs(writer: Writer) -> None:
    """Links go in before the uptakes that explain them, so a crash between loses neither."""
    if not (ids := recorded_ids()):
        return
    with writer.transaction() as database:
        uptakes = list(_new_uptakes(database, ids))
    batch = Batch()
    sightings = [uptake for uptake in uptakes if uptake.event.action != HANDOFF]
    for issued, event, _ in sightings:
        batch.add(link_from(event, _source(issued)))
        issued.seen_in, issued.seen_at = (event.harness, event.session_id), as_utc(event.timestamp)
        save_record(issued)
    if sightings:
        writer.commit(batch.stage())
    with writer.transaction() as database:
        add_brief_uses(database, list(map(_row, uptakes)))


def _new_uptakes(database: Database, ids: set[str]) -> Iterator[Sighting]:
    seen: set[str] = set()
    verified: set[tuple[SessionKey, SessionKey]] = set()
    for use in brief_uses(database):
        seen.add(use.brief_id)
        if use.verified:
            ids.discard(use.brief_id)
            source = use.source_harness, use.source_session_id
            verified.add((source, (use.harness, use.session_id)))
    records = load_records(ids)
    if not records:
        return
    sightings: dict[str, list[Event]] = defaultdict(list)
    claims: dict[SessionKey, list[Event]] = defaultdict(list)
    for event in sorted(_clues(database, records), key=lambda event: event.timestamp):
        if event.action == HANDOFF:
            claims[event.source_harness or "", event.source_session_id or ""].append(event)
        elif event.brief_id:
            sightings[event.brief_id].append(event)

    def verifies(issued: Issued, event: Event) -> bool:
        return _is_target(issued, event) and _ends(issued, event) not in verified

    # A brief's id says which brief it was. A marker alone does not, so it takes the newest left.
    unsettled: list[Issued] = []
    for issued in records:
        first = next((e for e in sightings[issued.brief_id] if _can_take(issued, e)), None)
        if first and issued.brief_id not in seen:
            yield Sighting(issued, first, verifies(issued, first))
            if _is_target(issued, first):
                verified.add(_ends(issued, first))
        if not first or not _is_target(issued, first):
            unsettled.append(issued)
    for issued in reversed(unsettled):
        fitting = (
            e for e in claims[_source(issued)] if _is_after(issued, e) and verifies(issued, e)
        )
        if link := next(fitting, None):
            verified.add(_ends(issued, link))
            yield Sighting(issued, link, True)


def _clues(database: Database, records: list[Issued]) -> list[Event]:
    return events_where(
        database,
        """timestamp >= $since AND withdrawn IS NULL
            AND (brief_id IS NOT NULL OR action = 'session.handoff')""",
        since=to_store_time(records[0].issued_at - CLOCK_SLACK),
    )


def _can_take(issued: Issued, sighting: Event) -> bool:
    is_source = (sighting.harness, sighting.session_id) == _source(issued)
    is_in_project = issued.project is not None and project_of(sighting.directory) == issued.project
    return (
        bool(sighting.session_id)
        and not is_source
        and is_in_project
        and _is_after(issued, sighting)
    )


def _is_target(issued: Issued, event: Event) -> bool:
    """Priming is asked for by the session itself, which shows the id whichever runtime it is."""
    is_self_served = issued.lane == "prime" and event.brief_id == issued.brief_id
    return is_self_served or event.harness == issued.target_harness


def _is_after(issued: Issued, event: Event) -> bool:
    return as_utc(event.timestamp) >= issued.issued_at - CLOCK_SLACK


def _source(issued: Issued) -> SessionKey:
    return issued.source_harness, issued.source_session_id


def _ends(issued: Issued, event: Event) -> tuple[SessionKey, SessionKey]:
    return _source(issued), (event.harness, event.session_id)


def _row(uptake: Sighting) -> BriefUse:
    issued, event, verified = uptake
    return BriefUse(issued.brief_id, *_source(issued), *event.session, verified)
