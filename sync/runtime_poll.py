"""Plan one runtime's part of a poll, and keep its cursors in step with what is committed."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import msgspec

from ..core import log
from ..core.config.settings import Capture
from ..core.fs.layout import store_path
from ..runtimes.base.reader import ChangeDetector, Progress, Source
from ..runtimes.registry import reader_of
from ..store.writer import Writer
from .cursor_files import CursorFiles
from .cursors import (
    CompletedScan,
    Cursor,
    Cursors,
    Unchecked,
    last_synced,
    mark_synced,
    session_ids,
)
from .jobs import ReadJob
from .problems import SourceProblem
from .targets import Report, Target

_UNKNOWN_FOLDER = "?"
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def _usable_cursors(
    target: Target, cursors: Cursors, epoch: str, exclude: tuple[str, ...]
) -> Cursors:
    """Return the target's cursors, invalidated if the reader, store or config changed."""
    version = reader_of(target.runtime).VERSION
    if cursors.sources and cursors.reader_version != version:
        # The new reader cannot resume from these cursors, but they show what each source held.
        log.debug(
            "%s: every source is read again, since its cursors are from version %d of the reader "
            "and this is version %d",
            target.runtime.harness,
            cursors.reader_version,
            version,
        )
        outdated = {
            key: msgspec.structs.replace(cursor, is_outdated=True)
            for key, cursor in cursors.sources.items()
        }
        synced = cursors.older_reader_until or last_synced(target.runtime)
        cursors = Cursors(epoch=epoch, sources=outdated, older_reader_until=synced)
    elif cursors.epoch != epoch or not set(exclude).issuperset(cursors.exclude):
        if cursors.sources:
            log.debug(
                "%s: discarded %d cursor(s), since %s",
                target.runtime.harness,
                len(cursors.sources),
                "the store was deleted, replaced or restored"
                if cursors.epoch != epoch
                else "a folder is no longer excluded",
            )
        cursors = Cursors(epoch=epoch)
    cursors.reader_version, cursors.exclude = version, exclude
    return cursors


class RuntimePoll:
    """One runtime's part of a poll. Creating it discovers the sources and plans the jobs."""

    def __init__(self, target: Target, epoch: str, capture: Capture) -> None:
        self._target, self._needs_directory = target, capture.needs_directory
        exclude = (
            (*capture.exclude, _UNKNOWN_FOLDER) if capture.needs_directory else capture.exclude
        )
        self.report = Report(target.runtime.harness)
        self._files = target.watched.cursor_files if target.watched else CursorFiles(target.cursors)
        last = target.watched.take_finished() if target.watched else None
        saved = last.cursors if last else self._files.load()
        self._cursors = _usable_cursors(target, saved, epoch, exclude)
        problems = self.report.problems if target.only is None else []
        harness, settled = self.report.harness, self._cursors.settled
        with log.timed(f"{harness}: discovery under {target.root}"):
            self._overview = self._current_overview()
            self._unchanged = settled if settled and settled.overview == self._overview else None
            self._sources, changed = self._discover(problems)
            if target.only is not None:
                from .subagents import with_subagents

                only = with_subagents(target.runtime, list(self._sources.values()), target.only)
                self._target = target._replace(only=only)
                self._sources = {k: s for k, s in self._sources.items() if s.session_id in only}
        self._listed_everything = changed is None and not problems
        self.problems = [SourceProblem(harness, str(target.root), t) for t in self.report.problems]
        # After a poll that read everything, only the sources that changed can need reading.
        if changed is None or self._cursors is not saved or not last:
            changed, last = self._sources, None
        self._same_counts_as = last
        self.jobs = self._plan_jobs(changed)
        # A side file names no directory, so `exclude` must have seen its transcript first.
        self.jobs.sort(key=lambda job: not job.source.is_transcript)
        self.report.sessions_changed = len({job.source.session_id for job in self.jobs})
        self._log_discovery(len(problems))

    def _discover(self, problems: list[str]) -> tuple[dict[str, Source], dict[str, Source] | None]:
        """Return every source by its key, and those that changed, or None if all were listed."""
        target = self._target
        if self._unchanged:
            return {}, {}
        if target.watched:
            return target.watched.discover(problems)
        found = reader_of(target.runtime).discover(self.report.harness, target.root, problems)
        return {source.key: source for source in found}, None

    def _plan_jobs(self, sources: dict[str, Source]) -> list[ReadJob]:
        known, edited = self._cursors.sources, self._check_a_large_source()
        if edited:
            sources = sources | {edited: self._sources[edited]}
        return [
            self._job_for(source, cursor, checks_all=key == edited)
            for key, source in sources.items()
            if not (cursor := known.get(key))
            or cursor.stamp != source.stamp
            or cursor.is_outdated
            or key == edited
        ]

    def _check_a_large_source(self) -> str | None:
        """Check more of the large source whose turn it is. Return its key if it was edited."""
        waiting = self._cursors.unchecked.keys()
        key = next((k for k in waiting if k in self._sources and k in self._cursors.sources), None)
        self._is_unsaved = key is not None
        if key is None:
            return None
        from .unchecked import find_edited

        return key if find_edited(self._cursors, key) else None

    def _save(self, changed: Collection[str] = ()) -> None:
        self._files.save(self._cursors, changed)
        self._is_unsaved = False

    def _log_discovery(self, unlisted: int) -> None:
        harness, found, changed = self.report.harness, len(self._sources), len(self.jobs)
        if self._unchanged:
            log.debug("%s: skipped every source, since none changed after the last sync", harness)
        elif found:
            log.debug("%s: %d source(s) to read, %d unchanged", harness, changed, found - changed)
        if unlisted:
            log.debug("%s: %d file(s) or folder(s) could not be listed", harness, unlisted)

    def _job_for(self, source: Source, cursor: Cursor | None, *, checks_all: bool) -> ReadJob:
        """Return the job that reads a source that is new or has changed."""
        if cursor and not cursor.is_outdated:
            progress = Progress(cursor.state, cursor.records, checks_all=checks_all)
            return ReadJob(source, progress, cursor.session_id)
        job = ReadJob(source, Progress())
        if cursor:
            job = ReadJob(source, Progress(cursor.state, from_start=True), cursor.session_id)
        synced = self._cursors.older_reader_until
        is_unchanged = cursor is not None and cursor.stamp == source.stamp
        if is_unchanged or (synced and source.modified < synced.timestamp()):
            job.old_until = _END_OF_TIME
        return job

    def prepare_corrections(self, writer: Writer) -> None:
        """Mark each job that reads from the start a session that an older reader stored."""
        jobs = [job for job in self.jobs if not job.progress.records]
        if not jobs or not store_path().exists():
            return
        from ..store.corrections import outdated_sessions

        with writer.transaction() as database:
            sessions = outdated_sessions(
                database, self.report.harness, self._cursors.reader_version
            )
        by_id = {session.session_id: session for session in sessions}
        by_path = {session.source_path: session for session in sessions}
        for job in jobs:
            source = job.source
            if old := by_id.get(job.session_id or source.session_id) or by_path.get(source.key):
                job.progress.times = set()
                job.old_until = job.old_until or old.last_event_at

    def _current_overview(self) -> str | None:
        """Return the reader's cheap fingerprint of all its sources, if it can give one."""
        reader = reader_of(self._target.runtime)
        if self._target.only is None and isinstance(reader, ChangeDetector):
            return reader.overview(self.report.harness, self._target.root)
        return None

    def advance(self, jobs: Iterable[ReadJob]) -> None:
        """Move the cursors of jobs whose events are committed, and report their problems."""
        report, cursors = self.report, self._cursors
        cursors.settled = None
        moved: list[str] = []
        for job in jobs:
            source, progress = job.source, job.progress
            if job.problem:
                report.problems.append(job.problem)
                where = report.harness, str(self._target.root)
                self._same_counts_as = None
                self.problems.append(
                    SourceProblem(*where, job.problem, source.path, source.session_id)
                )
                continue
            session_id = job.session_id or source.session_id
            # What was left out for lack of a directory is read again when the source changes.
            reached = Progress() if self._needs_directory and not job.has_place else progress
            old = cursors.sources.get(source.key)
            if not old or (old.session_id, old.partial) != (session_id, progress.partial):
                self._same_counts_as = None
            cursors.sources[source.key] = Cursor(
                source.stamp, session_id, reached.state, reached.records, progress.partial
            )
            moved.append(source.key)
            if reached.unchecked_blocks:
                unchecked = cursors.unchecked.setdefault(source.key, Unchecked(0))
                unchecked.blocks = reached.unchecked_blocks
            # The checks of a file that vanished stay due, as long as its cursor is the same.
            elif source.stamp or not old or old.state != reached.state:
                cursors.unchecked.pop(source.key, None)
            if progress.malformed:
                report.malformed_lines += progress.malformed
                report.warnings.append(job.malformed_warning())
            report.warnings += [
                f"{self._target.runtime.title}'s format may have changed: {sign}. "
                "The rest was read; a newer Beacon may read this too."
                for sign in sorted(progress.drift - cursors.warned)
            ]
            cursors.warned |= progress.drift
        self._save(moved)

    def has_tried(self, old: SourceProblem) -> bool:
        """Return whether this poll would have met an earlier problem again, if it still stood."""
        if self._target.only is None and old.root == str(self._target.root):
            return True
        where = old.path, old.session_id
        return any((s.path, s.session_id) == where for s in self._sources.values())

    def finish(self, writer: Writer) -> Report:
        """Complete the report, and record the sync as done if it had no problems."""
        report = self.report
        if counts := self._unchanged or self._same_counts_as:
            report.sessions, report.partial_sessions = counts.sessions, counts.partial_sessions
        else:
            self._count_sessions(writer)
        was_read = not self._unchanged and not report.problems
        # Files that changed during the poll could be put back as they were, and would then never
        # be read. So the overview is saved only if it is still the same.
        if self._overview and was_read and self._overview == self._current_overview():
            self._cursors.settled = CompletedScan(
                self._overview, report.sessions, report.partial_sessions
            )
            self._is_unsaved = True
        if self._is_unsaved:
            self._save()
        if self._target.only is None and not report.problems:
            if self._cursors.older_reader_until:
                self._cursors.older_reader_until = None
                self._save()
            mark_synced(self._target.runtime)
        if self._target.watched and not any(problem.path for problem in self.problems):
            self._target.watched.note_finished(
                self._cursors, report.sessions, report.partial_sessions
            )
        return report

    def _count_sessions(self, writer: Writer) -> None:
        """Count the sessions found. If the listing was complete, also mark those that are gone."""
        known = self._cursors.sources
        sources = self._sources
        present = session_ids(zip(sources.values(), map(known.get, sources), strict=True))
        self.report.sessions = len(present)
        self.report.partial_sessions = sum(key in sources for key, c in known.items() if c.partial)
        if self._listed_everything:
            self._mark_missing_sources(writer, present)

    def _mark_missing_sources(self, writer: Writer, present: set[str]) -> None:
        """Mark in the store the sessions whose source is gone, and discard their cursors."""
        only, known = self._target.only, self._cursors.sources
        roots = tuple(f"{place}/" for place in self._target.runtime.places(self._target.root))
        gone = [
            key
            for key in known.keys() - self._sources.keys()
            if f"{key}/".startswith(roots) and (only is None or known[key].session_id in only)
        ]
        if gone or (only is None and not self._cursors.surveyed):
            from ..store.sessions import mark_missing

            with writer.transaction() as database:
                mark_missing(database, self.report.harness, roots, present, only)
            for key in gone:
                log.debug("discarded the cursor of %s, since the source is gone", key)
                del known[key]
                self._cursors.unchecked.pop(key, None)
            self._cursors.settled = None
            self._cursors.surveyed |= only is None
            self._save(gone)
