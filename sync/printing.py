"""Reading everything without storing anything."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from ..core.config import load_config
from ..core.event import HANDOFF, Event
from ..core.folders import first_holder
from ..ingest.pipeline import Pipeline
from ..store.forgotten import Forgotten
from .harvest import clean_items
from .jobs import Job
from .poll import Target
from .readers import reader_of
from .readers.protocol import Progress


def every_event(
    targets: Sequence[Target], warnings: list[str], problems: list[str]
) -> Iterator[Event]:
    """Each event once, as a sync would store it. No cursor is read or moved."""
    capture, forgotten = load_config().capture, Forgotten.load().sessions
    pipeline, holder = Pipeline(capture), cache(partial(first_holder, patterns=capture.exclude))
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
            for event in sorted(events.values(), key=lambda event: event.position):
                if (event.harness, event.session_id) not in forgotten and not holder(
                    event.directory
                ):
                    yield event
