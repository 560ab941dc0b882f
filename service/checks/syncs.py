"""Checks that syncs work."""

from collections.abc import Iterator
from datetime import timedelta

from ...core.config.settings import Capture
from ...core.model.times import now
from ...ingest.pipeline import Pipeline
from ...runtimes.base.reader import Progress
from ...sync.cursors import last_synced, session_ids
from ...sync.extract import clean_items
from ...sync.jobs import ReadJob
from ...sync.status import is_collected, sources_and_cursors
from ..round import found_targets
from .check import Check

_STALE_AFTER = timedelta(days=1)


def check_readers() -> Iterator[Check]:
    """Try each runtime's reader on its newest file."""
    for target in found_targets():
        name, problems = target.runtime.name, list[str]()
        found = sources_and_cursors(target, problems)
        unknown_formats: set[str] = set()
        if found:
            job = ReadJob(
                max((source for source, _ in found), key=lambda s: s.modified), Progress()
            )
            for _ in clean_items(job, Pipeline(Capture())):
                pass
            problems += [job.problem] if job.problem else []
            unknown_formats = job.progress.drift
        unread = len(session_ids(each for each in found if not is_collected(*each)))
        synced = last_synced(target.runtime)
        if problems:
            yield Check("reader", name, "fail", problems[0], "Fix or remove that file.")
        elif unknown_formats:
            yield Check(
                "reader", name, "warn", f"format drift: {min(unknown_formats)}", "Upgrade Beacon."
            )
        elif unread and (not synced or now() - synced > _STALE_AFTER):
            action = f"beacon endpoint {name} sync"
            yield Check("reader", name, "warn", f"{unread} session(s) are not synced", action)
        else:
            yield Check("reader", name, "ok", f"{len(session_ids(found))} session(s)")
