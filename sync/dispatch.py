"""Have jobs read in this process or in workers, and import only what that way needs."""

from collections.abc import Iterable, Sequence

from ..core.config.settings import Capture
from ..store.writer import Writer
from .jobs import Assignment, Extracted, Task


def extract_all(
    jobs: Sequence[Task], capture: Capture, writer: Writer, *, in_parallel: bool
) -> Iterable[Extracted]:
    """Read the jobs into batches."""
    if in_parallel:
        from .worker_pool import extract_in_parallel

        return extract_in_parallel(jobs, capture, writer.on_idle)
    from .extract import extract

    return extract(Assignment(list(jobs), capture))
