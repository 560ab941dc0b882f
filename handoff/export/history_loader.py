"""Loads a session's events from its runtime's own files, or else from Beacon's store."""

from datetime import datetime

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.layout import store_path
from ...core.model.event import HANDOFF, Event, Session, SessionKey
from ...core.model.links import link_from
from ...core.model.times import as_utc
from ...ingest.pipeline import Pipeline
from ...runtimes.base.reader import Progress
from ...runtimes.registry import BY_HARNESS
from ...store import reading
from ...store.events import events_where
from ...store.issued_briefs import load_records, recorded_ids
from ...store.link_records import Continuations, LinkChoices, Pair
from ...store.pulled_sessions import host_if_pulled
from ...store.sessions import stored_sessions
from ...sync.catalog import Catalog
from ...sync.extract import clean_items
from ...sync.jobs import ReadJob
from ..brief.history import Earlier, History, in_order

_MAX_HOPS = 100


def load_history(catalog: Catalog, key: SessionKey) -> History | None:
    """Return the history of a session, or None if neither its files nor the store has it."""
    history = _from_runtime(catalog, key)
    if not history and (history := _from_store(key)):
        listed_as = catalog.key_in_sources(history.session)
        if listed_as and listed_as != key:
            history = _from_runtime(catalog, listed_as) or history
    if history and (runtime := BY_HARNESS.get(key[0])):
        history.has_times = runtime.has_times
    if history and history.origin == "session_store":
        _add_known_links(history)
    return history


def _add_known_links(history: History) -> None:
    """Give a history that comes from a transcript the links that the store has for it.

    Those include inferred links, and briefs that came by hook, file or MCP and left no marker.
    """
    choices = LinkChoices.load()
    chosen = choices.unlinked | {pair for pair, _ in choices.linked}
    history.events = [
        event
        for event in history.events
        if event.action != HANDOFF or Pair(event.source, history.key) not in chosen
    ]
    found = [(pair, as_utc(time)) for pair, time in Continuations.load().links]
    found += [
        (pair, issued.seen_at)
        for issued in load_records(recorded_ids())
        if issued.seen_in and issued.seen_at
        for pair in [Pair((issued.source_harness, issued.source_session_id), issued.seen_in)]
        if pair not in chosen
    ]
    for (source, target), time in found:
        if target == history.key and source not in dict(history.sources()):
            before = [event for event in history.events if event.timestamp <= time]
            for event in before[-1:] or history.events[:1]:
                history.events.insert(max(len(before), 1), link_from(event, source, "brief"))


def load_earlier(catalog: Catalog, history: History) -> list[Earlier]:
    """Return the sessions that led to this one, each after the sessions that it continues."""
    found: list[Earlier] = []
    seen = {history.key}

    def add_sources_of(later: History) -> None:
        for key, left_at in later.sources():
            if key not in seen and len(seen) <= _MAX_HOPS:
                seen.add(key)
                source = _load_source(
                    catalog, key, left_at, is_fork=key[1] == later.session.parent_session_id
                )
                if source:
                    add_sources_of(source)
                found.append(Earlier(key, source))

    add_sources_of(history)
    return found


def _load_source(
    catalog: Catalog, key: SessionKey, left_at: datetime, *, is_fork: bool
) -> History | None:
    """Load an earlier session. The parent of a fork is cut off at the time of the fork."""
    try:
        source = load_history(catalog, key)
    except BeaconError as error:
        log.failure(f"left out the earlier session {key[1]}", error)
        catalog.warnings.append(f"left out the earlier session {key[1]}: {error}")
        return None
    if source and is_fork:
        source.events = [event for event in source.events if event.timestamp <= left_at]
    return source


def _from_runtime(catalog: Catalog, key: SessionKey) -> History | None:
    sources = catalog.sources(key[0]).get(key)
    if not sources:
        return None
    pipeline = Pipeline.for_reading(truncates=False)
    session = Session(harness=key[0], session_id=key[1], source_path=sources[-1].path)
    events: list[Event] = []
    for source in sources:
        log.debug("reading %s for a brief", source.path)
        job = ReadJob(source, Progress())
        for item in clean_items(job, pipeline):
            if isinstance(item, Event):
                item.output = None if item.brief_id in catalog.forgotten.briefs else item.output
                events.append(item)
            else:
                session = session.merged(item)
        session.session_id = job.session_id or session.session_id
        catalog.warnings += [job.malformed_warning()] if job.progress.malformed else []
        if job.problem or not source.stamp:
            catalog.warnings += filter(None, [job.problem])
            return None
    if catalog.forgotten.covers(session):
        return None
    history = History(session, in_order(events), "session_store")
    # A file that was emptied has lost what the store may still have.
    return history if events else _from_store(key) or history


def _from_store(key: SessionKey) -> History | None:
    if not store_path().exists():
        return None
    condition = "harness = $harness AND session_id = $id"
    with reading() as database:
        stored = stored_sessions(database, [Session(harness=key[0], session_id=key[1])])
        events = events_where(database, f"is_fact AND {condition}", harness=key[0], id=key[1])
        host = host_if_pulled(database, key)
    if key not in stored or not events:
        return None
    for event in events:
        event.timestamp = as_utc(event.timestamp)
    return History(stored[key][0], in_order(events), "runtime_log", host=host)
