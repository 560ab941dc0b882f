"""Checks that syncs work. `beacon status` reports the same failures."""

import os
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from ...core.config.settings import Capture
from ...core.errors import reason
from ...core.fs import layout
from ...core.model.times import now
from ...ingest.pipeline import Pipeline
from ...runtimes.base.reader import Progress, Source
from ...runtimes.registry import BY_HARNESS
from ...sync.cursors import last_synced, session_ids
from ...sync.extract import clean_items
from ...sync.jobs import ReadJob
from ...sync.problems import source_problems, without_quoted_text
from ...sync.status import is_collected, sources_and_cursors
from ...sync.targets import Target
from ..failed_rounds import failed_rounds
from ..round import found_targets
from .check import Check

_STALE_AFTER = timedelta(days=1)
_STORE_BLOCK_BYTES = 256 << 10
_MAX_TRIED_BYTES = 8_000_000
_MAX_LISTED = 5


def check_sync() -> Iterator[Check]:
    """Check that the last sync did not fail, and that the next one can write."""
    failures = sync_failures()
    yield from failures
    if not failures and any(last_synced(target.runtime) for target in found_targets()):
        yield Check("sync", "all", "ok", "no failure is recorded")


def sync_failures() -> list[Check]:
    """Return a failed check for each reason why syncs fail, whether recorded or found now."""
    return [*_unwritable_place(), *_recorded_rounds(), *_recorded_sources()]


def _unwritable_place() -> list[Check]:
    """Try to write where a sync does, since one that cannot write cannot record that either."""
    home, store = layout.beacon_home(), Path(os.path.realpath(layout.store_path()))
    action = "Check its permissions and the disk's free space, then run `beacon sync`."
    if store.exists() and not os.access(store, os.W_OK) and os.access(store.parent, os.W_OK):
        return [Check("sync", str(store), "fail", f"a sync cannot write {store}", action)]
    inner = [layout.state_folder(), layout.staging_folder(), Path(layout.spool_folder())]
    inner += [layout.outbox_folder(), layout.checkpoints_folder()]
    nearest = next(folder for folder in (home, *home.parents) if os.path.lexists(folder))
    for folder in filter(os.path.lexists, dict.fromkeys([nearest, store.parent, *inner])):
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".") as file:
                file.write(os.urandom(_STORE_BLOCK_BYTES))
        except OSError as error:
            message = f"a sync cannot write in {folder}: {reason(error)}"
            return [Check("sync", str(folder), "fail", message, action)]
    return []


def _recorded_rounds() -> Iterator[Check]:
    for failure in failed_rounds():
        message = f"the last sync failed at {failure.at:%Y-%m-%d %H:%M:%S} UTC: {failure.cause}"
        action = "Remove the cause, then run `beacon sync`."
        yield Check("sync", ", ".join(failure.runtimes) or "all", "fail", message, action)


def _recorded_sources() -> Iterator[Check]:
    messages: dict[tuple[str, str], list[str]] = {}
    for problem in source_problems():
        messages.setdefault((problem.harness, problem.root), []).append(problem.message)
    for (harness, root), each in messages.items():
        if runtime := BY_HARNESS.get(harness):
            is_usual = Path(root) == Target.of(runtime).root
            step = "run `beacon sync`" if is_usual else f"sync {root} again"
            yield from _unreadable(runtime.name, each, f"Fix or remove that file, then {step}.")


def _unreadable(name: str, messages: list[str], action: str) -> Iterator[Check]:
    for message in messages[:_MAX_LISTED]:
        yield Check("reader", name, "fail", message, action)
    if more := len(messages[_MAX_LISTED:]):
        message = f"{more:,} more file(s) cannot be read"
        yield Check("reader", name, "fail", message, "`beacon sync` names them all.")


def check_readers() -> Iterator[Check]:
    """Try each runtime's reader on its newest file, and on those that are not synced yet."""
    recorded = source_problems()
    for target in found_targets():
        name, problems = target.runtime.name, list[str]()
        found = sources_and_cursors(target, problems)
        waiting = [each for each in found if not is_collected(*each)]
        unknown_formats: set[str] = set()
        for source in _sources_to_try([s for s, _ in found], [s for s, _ in waiting]):
            job = ReadJob(source, Progress())
            for _ in clean_items(job, Pipeline(Capture())):
                pass
            problems += [job.problem] if job.problem else []
            unknown_formats |= job.progress.drift
        unread, synced = len(session_ids(waiting)), last_synced(target.runtime)
        reported = {each.message for each in recorded if each.harness == target.runtime.harness}
        if problems or reported:
            new = [text for text in map(without_quoted_text, problems) if text not in reported]
            yield from _unreadable(name, new, "Fix or remove that file.")
        elif unknown_formats:
            yield Check(
                "reader", name, "warn", f"format drift: {min(unknown_formats)}", "Upgrade Beacon."
            )
        elif unread and (not synced or now() - synced > _STALE_AFTER):
            action = f"beacon endpoint {name} sync"
            yield Check("reader", name, "warn", f"{unread} session(s) are not synced", action)
        else:
            yield Check("reader", name, "ok", f"{len(session_ids(found))} session(s)")


def _sources_to_try(every: list[Source], waiting: list[Source]) -> list[Source]:
    """Return the newest source, and as many of the waiting ones as can be read in a moment."""
    chosen = sorted(every, key=lambda source: source.modified)[-1:]
    budget = _MAX_TRIED_BYTES
    for source in sorted(waiting, key=lambda source: source.size):
        if (budget := budget - source.size) >= 0 and source is not chosen[0]:
            chosen.append(source)
    return chosen
