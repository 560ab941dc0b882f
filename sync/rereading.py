"""Collect what the store needs to know about a source that is being read again."""

from ..core.model.event import GENERATED_TITLE, Item, Session, SessionKey
from ..store.batch import PollNotes, Rereading
from .jobs import ReadJob


class PollNoteTaker:
    """An observer of one job, which writes to the notes of the batch that is being filled."""

    def __init__(self, job: ReadJob) -> None:
        self._job = job
        self._has_title = False
        self._has_noted_rewrite = False
        self.needs_items = True
        """Whether to call `note_item`. An ordinary reading needs only its first item."""

    def note_item(self, item: Item, notes: PollNotes) -> None:
        """Record whether the item gives a title, or is an event that an older reader passed."""
        job = self._job
        self._note_rewrite(notes)
        if isinstance(item, Session):
            self._has_title |= bool(item.title) and item.title_rank >= GENERATED_TITLE
        elif job.old_until and item.timestamp <= job.old_until:
            notes.old_event_ids.append(item.event_id)
        self.needs_items = job.old_until is not None

    def note_end(self, notes: PollNotes) -> None:
        """Record what the source held, if it was read again in full and had not been rewritten."""
        job, progress = self._job, self._job.progress
        self._note_rewrite(notes)
        # The job goes back to the poll, which has no use for the times.
        times, progress.times = progress.times, None
        was_read_whole = not job.problem and bool(job.source.stamp)
        if times is not None and was_read_whole and not progress.was_rewritten:
            lacks_title = job.source.is_transcript and not self._has_title
            notes.rereadings.append(Rereading(*self._session, times, progress.end, lacks_title))

    def _note_rewrite(self, notes: PollNotes) -> None:
        """Record that the source was rewritten.

        This must be in the job's first batch, before the store marks any rows as found again.
        """
        if self._job.progress.was_rewritten and not self._has_noted_rewrite:
            self._has_noted_rewrite = True
            notes.rewritten.add(self._session)

    @property
    def _session(self) -> SessionKey:
        return self._job.source.harness, self._job.session_id or self._job.source.session_id
