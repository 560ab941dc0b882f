"""Finds the session that used each issued brief, and adds or verifies the link to it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..core import log
from ..core.model.event import HANDOFF, Event, SessionKey
from ..core.model.links import link_from
from ..core.model.times import CLOCK_SLACK, as_utc, to_store_time
from ..store import Database
from ..store.batch import Batch
from ..store.brief_uses import BriefUse, add_brief_uses, brief_uses
from ..store.events import events_where
from ..store.issued_briefs import Issued, load_records, recorded_ids, save_record
from ..store.writer import Writer
from ..sync.project_finder import ProjectFinder


class _FoundUse(NamedTuple):
    """A brief, and the event that shows that a session used it."""

    issued: Issued
    event: Event
    """The link that a marker claimed, or the event that showed the brief's id."""
    verified: bool


def verify_briefs(writer: Writer) -> None:
    """Record the new uses of issued briefs, and link each session to its brief's source.

    Links are written before the uses that explain them, so a crash in between loses neither.
    """
    if not (ids := recorded_ids()):
        return
    with writer.transaction() as database:
        uses = list(_new_uses(database, ids))
    log.debug("found %d new uses of issued briefs", len(uses))
    batch = Batch()
    mentions = [use for use in uses if use.event.action != HANDOFF]
    for issued, event, _ in mentions:
        batch.add(link_from(event, _source(issued), "brief"))
        issued.seen_in, issued.seen_at = (event.harness, event.session_id), as_utc(event.timestamp)
        save_record(issued)
    if mentions:
        writer.commit(batch.stage())
    with writer.transaction() as database:
        add_brief_uses(database, list(map(_as_row, uses)))


def _new_uses(database: Database, ids: set[str]) -> Iterator[_FoundUse]:
    """Yield the uses of these briefs that the store has not yet recorded."""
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
    mentions: dict[str, list[Event]] = defaultdict(list)
    claims: dict[SessionKey, list[Event]] = defaultdict(list)
    for event in sorted(_candidate_events(database, records), key=lambda event: event.timestamp):
        if event.action == HANDOFF:
            claims[event.source].append(event)
        elif event.brief_id:
            mentions[event.brief_id].append(event)

    finder = ProjectFinder(database=database)

    def verifies(issued: Issued, event: Event) -> bool:
        return _is_target(issued, event) and _link_key(issued, event) not in verified

    # A brief's id says which brief it was. A marker alone does not, so it takes the newest left.
    unmatched: list[Issued] = []
    for issued in records:
        uses = (e for e in mentions[issued.brief_id] if _could_be_use(issued, e, finder))
        first = next(uses, None)
        if first and issued.brief_id not in seen:
            yield _FoundUse(issued, first, verifies(issued, first))
            if _is_target(issued, first):
                verified.add(_link_key(issued, first))
        if not first or not _is_target(issued, first):
            unmatched.append(issued)
    for issued in reversed(unmatched):
        fitting = (
            e for e in claims[_source(issued)] if _is_after(issued, e) and verifies(issued, e)
        )
        if link := next(fitting, None):
            verified.add(_link_key(issued, link))
            yield _FoundUse(issued, link, True)


def _candidate_events(database: Database, records: list[Issued]) -> list[Event]:
    """Return the markers' links and the events that name a brief, since the oldest brief."""
    return events_where(
        database,
        """timestamp >= $since AND withdrawn IS NULL
            AND (brief_id IS NOT NULL OR evidence = 'marker')""",
        since=to_store_time(records[0].issued_at - CLOCK_SLACK),
    )


def _could_be_use(issued: Issued, mention: Event, finder: ProjectFinder) -> bool:
    """Return whether the event is from another session, in the brief's project, and later."""
    is_source = (mention.harness, mention.session_id) == _source(issued)
    is_another = bool(mention.session_id) and not is_source
    return is_another and _is_after(issued, mention) and _is_in_project(issued, mention, finder)


def _is_in_project(issued: Issued, mention: Event, finder: ProjectFinder) -> bool:
    """Return whether the event's session, or the folder it moved to, is in the brief's project."""
    if not (project := issued.project):
        return False
    # A record may name the project by the path of any of its worktrees.
    wanted = {project, *(finder.stored_names(project) if project.startswith("/") else ())}
    found = {
        mention.project,
        *(finder.stored_names(mention.directory) if mention.directory else ()),
    }
    return not wanted.isdisjoint(found)


def _is_target(issued: Issued, event: Event) -> bool:
    """Return whether the event is from the runtime that the brief was meant for.

    A session that asks to be primed and shows the id is the target, whichever runtime it is.
    """
    is_self_served = issued.lane == "prime" and event.brief_id == issued.brief_id
    return is_self_served or event.harness == issued.target_harness


def _is_after(issued: Issued, event: Event) -> bool:
    return as_utc(event.timestamp) >= issued.issued_at - CLOCK_SLACK


def _source(issued: Issued) -> SessionKey:
    return issued.source_harness, issued.source_session_id


def _link_key(issued: Issued, event: Event) -> tuple[SessionKey, SessionKey]:
    return _source(issued), (event.harness, event.session_id)


def _as_row(use: _FoundUse) -> BriefUse:
    issued, event, verified = use
    return BriefUse(issued.brief_id, *_source(issued), *event.session, verified)
