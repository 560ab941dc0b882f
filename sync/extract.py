"""Read sources and spooled payloads into batches. Nothing here opens or locks the store."""

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from ..core import log
from ..core.errors import reason
from ..core.fs import spool
from ..core.model.decoding import BAD_DATA, Json
from ..core.model.event import Item, Session
from ..ingest.payloads import items_of
from ..ingest.pipeline import Pipeline
from ..runtimes.base.files import failure_message
from ..runtimes.exclusions import has_known_place
from ..runtimes.registry import BY_HARNESS, reader_of
from ..store.batch import Batch, StagedBatch
from .jobs import Assignment, Extracted, Payload, ReadJob, Task
from .rereading import PollNoteTaker

_READ_AHEAD_SECONDS = 0.05


def extract(assignment: Assignment) -> Iterator[Extracted]:
    """Read each job in turn, and yield a batch whenever one is full, and once at the end."""
    pipeline = Pipeline(assignment.capture)
    batch = Batch()
    done: list[Task] = []
    for job in assignment.jobs:
        items = (
            clean_items(job, pipeline)
            if isinstance(job, ReadJob)
            else _payload_items(job, pipeline)
        )
        note_taker = PollNoteTaker(job) if isinstance(job, ReadJob) else None
        began = time.perf_counter()
        for item in items:
            if isinstance(item, dict):
                batch.alerts.append(item)
            elif not batch.add(item):
                log.debug("skipped an event that is too large in %s", job.path)
                job.count_malformed()
            if note_taker and note_taker.needs_items and not isinstance(item, dict):
                note_taker.note_item(item, batch.poll)
            if batch.is_full:
                paused = time.perf_counter()
                yield Extracted(_stage(batch, assignment), done)
                batch, done = Batch(), []
                # Waiting for the commit does not count as reading.
                began += time.perf_counter() - paused
        if note_taker:
            note_taker.note_end(batch.poll)
        _log_result(job, time.perf_counter() - began)
        done.append(job)
    yield Extracted(_stage(batch, assignment), done)


def _log_result(job: Task, seconds: float) -> None:
    if job.problem:
        log.debug("gave up on %s after %.3f s", job.path, seconds)
    elif isinstance(job, Payload):
        counts = job.tally.dropped, job.tally.malformed
        log.debug(
            "read %s in %.3f s: %d record(s) dropped, %d malformed", job.path, seconds, *counts
        )
    elif job.source.stamp:
        progress = job.progress
        log.debug(
            "read %s in %.3f s: now at record %d, %d malformed%s%s",
            job.path,
            seconds,
            progress.records,
            progress.malformed,
            "; it had been rewritten, so it was read from its start"
            if progress.was_rewritten
            else "",
            "; its end is still being written" if progress.partial else "",
        )


def _stage(batch: Batch, assignment: Assignment) -> StagedBatch:
    """Write the batch to its file, with the version of each reader that contributed to it."""
    harnesses = {job.source.harness for job in assignment.jobs if isinstance(job, ReadJob)}
    batch.poll.reader_versions = {name: reader_of(BY_HARNESS[name]).VERSION for name in harnesses}
    return batch.stage()


def clean_items(job: ReadJob, pipeline: Pipeline) -> Iterator[Item]:
    """Yield a source's items after the pipeline. An error is saved in the job, and not raised."""
    source = job.source
    job.has_place = bool(job.progress.records) or not source.is_transcript
    log.debug("reading %s (%d bytes) from record %d", job.path, source.size, job.progress.records)
    try:
        for item in _read_ahead(reader_of(BY_HARNESS[source.harness]).read(source, job.progress)):
            if isinstance(item, Session) and source.is_transcript:
                item.source_path, job.session_id = source.path, item.session_id
                job.has_place = job.has_place or has_known_place(item)
            try:
                yield from pipeline.process(item)
            except BAD_DATA as error:
                log.failure(f"skipped a malformed record in {job.path}", error)
                job.progress.malformed += 1
    except FileNotFoundError as error:
        log.failure(f"skipped {job.path}, which was moved or deleted after it was listed", error)
        # An empty stamp never matches, so the next poll reads the source if it is back.
        job.source.stamp = ""
    except Exception as error:  # One bad source must not stop the others from being read.
        log.failure(f"cannot read {job.path}", error)
        job.problem = failure_message(source.path, error)


def _read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, but read many at a time.

    A reader and a pipeline that take turns for each item push each other out of the processor's
    caches. The limit is a time, since that also bounds the memory, whatever size the items have.
    """
    waiting: list[Item] = []
    until = time.perf_counter() + _READ_AHEAD_SECONDS
    try:
        for item in items:
            waiting.append(item)
            if time.perf_counter() > until:
                yield from waiting
                waiting, until = [], time.perf_counter() + _READ_AHEAD_SECONDS
    except Exception:
        yield from waiting  # What was read before the failure is stored.
        raise
    yield from waiting


def _payload_items(payload: Payload, pipeline: Pipeline) -> Iterator[Item | Json]:
    """Yield a payload's items after the pipeline. An error is saved in it, and not raised."""
    try:
        header, _, body = payload.path.read_bytes().partition(b"\n")
    except OSError as error:
        log.failure(f"cannot read {payload.path}", error)
        payload.problem, payload.is_unread = reason(error), True
        return
    log.debug("reading %s (%d bytes)", payload.path, len(body))
    try:
        if not header.startswith(spool.HEADER):
            raise ValueError("it is not in the spool's format, or is from a newer Beacon")
        kind = header.removeprefix(spool.HEADER).decode()
        received = datetime.fromtimestamp(spool.received_at(payload.name), UTC)
        for item in items_of(kind, body, received, payload.tally):
            try:
                if isinstance(item, dict):
                    yield pipeline.clean_alert(item)
                else:
                    yield from pipeline.process(item)
            except BAD_DATA as error:
                log.failure(f"skipped a malformed record in {payload.path}", error)
                payload.count_malformed()
    except Exception as error:  # One bad payload must not block the spool.
        log.failure(f"cannot decode {payload.path}", error)
        payload.problem = reason(error)
    payload.problem = payload.problem or payload.tally.bug
