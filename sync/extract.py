"""Reading sources and spooled payloads into batches. Nothing here holds the store."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ..core.errors import reason
from ..core.fs import spool
from ..core.model.decoding import BAD_DATA
from ..core.model.event import Item, Session
from ..ingest.payloads import items_of
from ..ingest.pipeline import Pipeline
from ..runtimes.base.files import failure
from ..runtimes.registry import BY_HARNESS, reader_of
from ..store.batch import Batch, StagedBatch
from .jobs import Assignment, Extracted, Payload, ReadJob, Task
from .poll_notes import PollNoteTaker


def extract(assignment: Assignment) -> Iterator[Extracted]:
    pipeline = Pipeline(assignment.capture)
    batch = Batch()
    done: list[Task] = []
    for job in assignment.jobs:
        items = clean_items(job, pipeline) if isinstance(job, ReadJob) else _mapped(job, pipeline)
        noter = PollNoteTaker(job) if isinstance(job, ReadJob) else None
        for item in items:
            if not batch.add(item):
                job.count_malformed()
            if noter and noter.needs_items:
                noter.note_item(item, batch.poll)
            if batch.is_full:
                yield Extracted(_staged(batch, assignment), done)
                batch, done = Batch(), []
        if noter:
            noter.note_end(batch.poll)
        done.append(job)
    yield Extracted(_staged(batch, assignment), done)


def _staged(batch: Batch, assignment: Assignment) -> StagedBatch:
    harnesses = {job.source.harness for job in assignment.jobs if isinstance(job, ReadJob)}
    batch.poll.reader_versions = {name: reader_of(BY_HARNESS[name]).VERSION for name in harnesses}
    return batch.stage()


def clean_items(job: ReadJob, pipeline: Pipeline) -> Iterator[Item]:
    """What may be stored of a source. A failure ends up in the job, and is not raised."""
    source = job.source
    try:
        for item in reader_of(BY_HARNESS[source.harness]).read(source, job.progress):
            if isinstance(item, Session) and source.is_transcript:
                item.source_path, job.session_id = source.path, item.session_id
            try:
                yield from pipeline.process(item)
            except BAD_DATA:
                job.progress.malformed += 1
    except FileNotFoundError:
        # It was moved or deleted since it was listed; the next poll sees where things stand.
        job.source.stamp = ""
    except Exception as error:  # Whatever one source does, it must not cost the others.
        job.problem = failure(source.path, error)


def _mapped(payload: Payload, pipeline: Pipeline) -> Iterator[Item]:
    try:
        header, _, body = payload.path.read_bytes().partition(b"\n")
    except OSError as error:
        payload.problem, payload.is_unread = reason(error), True
        return
    try:
        if not header.startswith(spool.HEADER):
            raise ValueError("it is not in the spool's format, or is from a newer Beacon")
        kind = header.removeprefix(spool.HEADER).decode()
        received = datetime.fromtimestamp(spool.received_at(payload.name), UTC)
        for item in items_of(kind, body, received, payload.tally):
            try:
                yield from pipeline.process(item)
            except BAD_DATA:
                payload.count_malformed()
    except Exception as error:  # Whatever one payload does, it must not block the queue.
        payload.problem = reason(error)
    payload.problem = payload.problem or payload.tally.bug
