"""Takes another machine's rows through the pipeline and into the store, a batch at a time."""

from collections.abc import Iterable

from ..core import log
from ..core.config.settings import Config
from ..core.fs.files import private_folder
from ..core.fs.layout import pull_folder
from ..core.model.event import SessionKey
from ..core.model.times import now
from ..forward.fleet.downloads import Fetched, machine_of, table_of
from ..forward.fleet.file_rows import Unreadable, open_reader, rows_in
from ..ingest.pipeline import Pipeline
from ..ingest.pulled import add_row
from ..store.database import Database, Row
from ..store.pulled_batch import PulledBatch
from ..store.pulled_rows import merge_pulled
from ..store.writer import Writer
from .pull_progress import PullProgress


class RowMerger:
    """Collects rows, and commits them when a batch is full. The caller holds the round's lock."""

    def __init__(self, writer: Writer, config: Config, *, notifies: bool = False) -> None:
        self._writer, self._config, self._notifies = writer, config, notifies
        self._pipeline = Pipeline(config.capture)
        self._batch = PulledBatch("")
        self.rows = self.malformed = self.events = 0
        self.left_out: set[SessionKey] = set()
        # The folder tells the lists of sessions that the store may have some of other machines.
        private_folder(pull_folder())

    def add(self, origin: str, table: str, row: Row) -> None:
        if origin != self._batch.origin or self._batch.is_full:
            self.commit()
            self._batch.origin = origin
        self.rows += 1
        self.malformed += not add_row(self._batch, self._pipeline, table, row)

    def commit(self) -> None:
        batch, self._batch = self._batch, PulledBatch(self._batch.origin)
        if batch:
            with log.timed(f"merging {len(batch)} row(s)"), self._writer.transaction() as database:
                merged = merge_pulled(database, batch, self._config, notifies=self._notifies)
            self.events += merged.events
            self.left_out |= merged.left_out


class FileMerger(RowMerger):
    """Merges the files of one location."""

    def merge(self, files: Iterable[Fetched], progress: PullProgress) -> bool:
        """Merge the files, and record the outcome. Return True if others must be read again."""
        sessions: dict[Fetched, set[SessionKey]] = {}
        with open_reader().connection as connection:
            for file in files:
                try:
                    sessions[file] = self._add_file(Database(connection), file)
                except Unreadable as error:
                    log.failure(f"cannot read {file.key}", error)
                    progress.failed[file.key] = file.size, str(error)
                finally:
                    file.path.unlink(missing_ok=True)
        self.commit()
        for file in sessions:
            progress.read[file.key] = file.size
            progress.failed.pop(file.key, None)
            progress.machines.add(machine_of(file.key))
            progress.last_pulled_at = now()
        return self._config.capture.needs_directory and self._note_unplaced(sessions, progress)

    def _add_file(self, reader: Database, file: Fetched) -> set[SessionKey]:
        """Add the file's rows, and return the sessions that they belong to."""
        origin, table = machine_of(file.key), table_of(file.key)
        rows, malformed = self.rows, self.malformed
        sessions: set[SessionKey] = set()
        for row in rows_in(reader, file.path):
            sessions.add((str(row.get("harness")), str(row.get("session_id"))))
            self.add(origin, table, row)
        if self.malformed - malformed == self.rows - rows > 0:
            self.malformed = malformed
            raise Unreadable("none of its rows is as this Beacon writes them")
        return sessions

    def _note_unplaced(
        self, sessions: dict[Fetched, set[SessionKey]], progress: PullProgress
    ) -> bool:
        """Mark a file as unread once a session that it came ahead of is stored, and say so."""
        placed: set[SessionKey] = set()
        for file, keys in sessions.items():
            progress.unplaced.pop(file.key, None)
            if table_of(file.key) == "sessions":
                placed |= keys - self.left_out
        again = [key for key, waiting in progress.unplaced.items() if waiting & placed]
        for key in again:
            del progress.unplaced[key]
            progress.read.pop(key, None)
        for file, keys in sessions.items():
            if table_of(file.key) == "events" and (waiting := keys & self.left_out):
                progress.unplaced[file.key] = waiting
        return bool(again)
