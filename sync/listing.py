"""What a runtime's own store says of a session, without syncing it."""

from datetime import UTC, datetime
from typing import NamedTuple

from ..core.errors import reason
from ..core.event import PROMPT, Event, Session
from ..core.runtimes import BY_HARNESS
from ..ingest import Pipeline
from .readers import reader_of
from .readers.files import unreadable
from .readers.protocol import Source


class Listing(NamedTuple):
    source: Source
    session: Session
    updated_at: datetime


def listing_of(source: Source, pipeline: Pipeline, problems: list[str]) -> Listing:
    """Redacted. A source that cannot be read is a problem, and is listed by its name alone."""
    session = Session(harness=source.harness, session_id=source.session_id)
    times: list[datetime] = []
    try:
        for item in reader_of(BY_HARNESS[source.harness]).glance(source):
            times += [item.timestamp] if isinstance(item, Event) else []
            if isinstance(item, Session) or item.action == PROMPT:
                for update in pipeline.process(item):
                    session = session.merged(update) if isinstance(update, Session) else session
            session.session_id = item.session_id
    except Exception as error:  # Whatever one source does, it must not cost the others.
        problems.append(unreadable(source.path, reason(error)))
    session.source_path = source.path
    modified = datetime.fromtimestamp(source.modified, UTC)
    return Listing(source, session, max(times, default=modified))
