"""Describe a session from the runtime's own files, without syncing it."""

from datetime import datetime
from typing import TYPE_CHECKING

from ..core import log
from ..core.model.event import PROMPT, Session
from ..core.model.times import EPOCH, parse_timestamp
from ..runtimes.base.files import failure_message
from ..runtimes.base.reader import Source
from ..runtimes.registry import BY_HARNESS, reader_of

if TYPE_CHECKING:
    from ..ingest.pipeline import Pipeline


def updated_at(source: Source) -> datetime:
    """Return the time of the session's last activity, or else the time its file last changed."""
    try:
        if time := reader_of(BY_HARNESS[source.harness]).last_activity(source):
            return time
    except Exception as error:  # The user hears of it when the source is described or read.
        log.failure(f"cannot find the last activity in {source.key}", error)
    return parse_timestamp(source.modified) or EPOCH


def describe_session(source: Source, pipeline: "Pipeline", problems: list[str]) -> Session:
    """Return the session's redacted title, directory and so on.

    If the source cannot be read, the error is added to `problems`, and the session may have only
    the id from its file's name.
    """
    log.debug("reading the start and end of %s", source.key)
    session = Session(harness=source.harness, session_id=source.session_id)
    try:
        for item in reader_of(BY_HARNESS[source.harness]).glance(source):
            if isinstance(item, Session):
                item.source_path = source.path
            if isinstance(item, Session) or item.action == PROMPT:
                for update in pipeline.process(item):
                    session = session.merged(update) if isinstance(update, Session) else session
            session.session_id = item.session_id
    except Exception as error:  # One bad source must not stop the others from being listed.
        log.failure(f"cannot describe {source.key}", error)
        problems.append(failure_message(source.path, error))
    session.source_path = source.path
    return session
