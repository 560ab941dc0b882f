"""Reading sources into batches. Nothing here holds the store."""

from collections.abc import Iterator

from ..core.decoding import UNUSABLE
from ..core.errors import reason
from ..core.event import Item, Session
from ..core.runtimes import BY_HARNESS
from ..ingest import Pipeline
from ..store import Batch
from .jobs import Assignment, Harvest, Job
from .readers import reader_of
from .readers.files import unreadable


def harvest(assignment: Assignment) -> Iterator[Harvest]:
    pipeline = Pipeline(assignment.capture)
    batch = Batch()
    done: list[Job] = []
    for job in assignment.jobs:
        for item in clean_items(job, pipeline):
            if not batch.add(item):
                job.progress.malformed += 1
            if batch.is_full:
                yield Harvest(batch.stage(), done)
                batch, done = Batch(), []
        done.append(job)
    yield Harvest(batch.stage(), done)


def clean_items(job: Job, pipeline: Pipeline) -> Iterator[Item]:
    """What may be stored of a source. A failure ends up in the job, and is not raised."""
    source = job.source
    try:
        for item in reader_of(BY_HARNESS[source.harness]).read(source, job.progress):
            if isinstance(item, Session) and source.is_transcript:
                item.source_path, job.session_id = source.path, item.session_id
            try:
                yield from pipeline.process(item)
            except UNUSABLE:
                job.progress.malformed += 1
    except FileNotFoundError:
        # It was moved or deleted since it was listed; the next poll sees where things stand.
        job.source.stamp = ""
    except Exception as error:  # Whatever one source does, it must not cost the others.
        job.problem = unreadable(source.path, reason(error))
