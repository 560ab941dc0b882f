"""Reading everything without storing anything."""

from collections.abc import Iterator, Sequence

from ..core.config import load_config
from ..core.event import HANDOFF, Event
from ..ingest import Pipeline
from .harvest import clean_items
from .jobs import Job
from .poll import Target
from .readers import reader_of
from .readers.protocol import Progress


def every_event(
    targets: Sequence[Target], warnings: list[str], problems: list[str]
) -> Iterator[Event]:
    """Each event once, as a sync would store it. No cursor is read or moved."""
    pipeline = Pipeline(load_config().capture)
    for runtime, root, *_ in targets:
        for source in reader_of(runtime).discover(runtime.harness, root, problems):
            job = Job(source, Progress())
            events: dict[str, Event] = {}
            for item in clean_items(job, pipeline):
                if isinstance(item, Event) and (
                    item.action != HANDOFF or item.event_id not in events
                ):
                    events[item.event_id] = item
            warnings += [job.skipped()] if job.progress.malformed else []
            problems += [job.problem] if job.problem else []
            yield from sorted(events.values(), key=lambda event: event.position)
