"""Read every event from the runtimes' files for `--print`, without storing anything."""

from collections.abc import Iterator, Sequence

from ..core import log
from ..core.config.settings import load_config
from ..core.model.event import HANDOFF, Event, Session, SessionKey
from ..core.model.links import outranks
from ..ingest.pipeline import Pipeline
from ..runtimes.base.reader import Progress, Source
from ..runtimes.exclusions import Exclusions, has_known_place
from ..runtimes.registry import reader_of
from ..store.tombstone_backup import Forgotten
from .extract import clean_items
from .jobs import ReadJob
from .listing import describe_session
from .targets import Target


def every_event(
    targets: Sequence[Target], warnings: list[str], problems: list[str]
) -> Iterator[Event]:
    """Yield each event once, as a sync would store it. No cursor is read or moved."""
    capture, forgotten = load_config().capture, Forgotten.load()
    pipeline, exclusions = Pipeline(capture), Exclusions(capture.exclude)
    for runtime, root, *_ in targets:
        sources = list(reader_of(runtime).discover(runtime.harness, root, problems))
        transcripts = {(s.harness, s.session_id): s for s in sources if s.is_transcript}
        for source in sources:
            job = ReadJob(source, Progress())
            session = Session(harness=source.harness, session_id=source.session_id)
            events: dict[str, Event] = {}
            for item in clean_items(job, pipeline):
                if isinstance(item, Session):
                    session = session.merged(item)
                elif not (
                    item.action == HANDOFF
                    and item.event_id in events
                    and outranks(events[item.event_id], item)
                ):
                    events[item.event_id] = item
            warnings += [job.malformed_warning()] if job.progress.malformed else []
            problems += [job.problem] if job.problem else []
            session.session_id = job.session_id or session.session_id
            if forgotten.covers(session):
                log.debug("skipped %s, whose session is forgotten", source.key)
                continue
            if capture.exclude:
                family = [session, *_parents(session, transcripts, pipeline)]
                is_unknown = capture.needs_directory and not any(map(has_known_place, family))
                if is_unknown or any(map(exclusions.of_session, family)):
                    log.debug("skipped %s, whose session is excluded", source.key)
                    continue
            for event in sorted(events.values(), key=lambda event: event.position):
                is_forgotten = (event.harness, event.session_id) in forgotten.sessions
                if not is_forgotten and not pipeline.excluded_by(event.directory):
                    event.output = None if event.brief_id in forgotten.briefs else event.output
                    yield event


def _parents(
    session: Session, transcripts: dict[SessionKey, Source], pipeline: Pipeline
) -> Iterator[Session]:
    """Yield the sessions above a subagent. For a side file, start with its own transcript."""
    seen: set[SessionKey] = {session.key} if session.source_path else set()
    while (key := session.owner) in transcripts and key not in seen:
        seen.add(key)
        yield (session := describe_session(transcripts[key], pipeline, []))
