"""Run one poll: find the sources that changed, read and commit them, and move the cursors."""

from collections.abc import Callable, Iterable, Sequence

from ..core import log
from ..core.config.settings import Capture
from ..store.writer import Writer
from .jobs import Extracted, ReadJob
from .problems import update_problems
from .runtime_poll import RuntimePoll
from .targets import Report, Target

_MIN_PARALLEL_BYTES = 12_000_000

OnProgress = Callable[[int, int], None]
"""A callback that takes the number of bytes read so far, and the total number."""


def poll(
    targets: Sequence[Target],
    writer: Writer,
    capture: Capture,
    on_progress: OnProgress | None = None,
) -> list[Report]:
    """Store what is new in each target, and return one report for each."""
    epoch = writer.epoch()
    parts = {target.runtime.harness: RuntimePoll(target, epoch, capture) for target in targets}
    for part in parts.values():
        part.prepare_corrections(writer)
    jobs = [job for part in parts.values() for job in part.jobs]
    done, total = 0, sum(job.source.size for job in jobs)
    if jobs:
        log.debug("reading %d source(s), which hold %d bytes", len(jobs), total)
    for result in _extract_all(jobs, capture, writer):
        for harness, count in writer.commit(result.batch).items():
            parts[harness].report.events_emitted += count
        finished = [job for job in result.done if isinstance(job, ReadJob)]
        for harness in {job.source.harness for job in finished}:
            parts[harness].advance(job for job in finished if job.source.harness == harness)
        done += sum(job.size for job in finished)
        if on_progress:
            on_progress(done, total)
    update_problems(
        [problem for part in parts.values() for problem in part.problems],
        lambda old: old.harness in parts and parts[old.harness].has_tried(old),
    )
    return [part.finish(writer) for part in parts.values()]


def _extract_all(jobs: list[ReadJob], capture: Capture, writer: Writer) -> Iterable[Extracted]:
    if not jobs:
        return ()
    # The bytes before a cursor are only checked, which is a hundred times quicker than parsing.
    unread = sum(job.size for job in jobs if not job.progress.records)
    from .dispatch import extract_all

    return extract_all(jobs, capture, writer, in_parallel=unread > _MIN_PARALLEL_BYTES)
