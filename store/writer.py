"""Provide `Writer`, through which every change to the store is made."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from ..core import log
from ..core.config.settings import Config
from ..core.errors import BeaconError
from ..core.fs.files import replace_file
from ..core.fs.layout import pending_path, store_path
from .batch import StagedBatch
from .database import Database, close_database, store_id_of
from .locks import another_process_is_waiting, store_lock
from .stamp import Stamp


class Writer:
    """The store's writing connection.

    It opens the store when first needed, and releases it between commits if another process is
    waiting.
    """

    def __init__(self, config: Config, *, needs_round: bool = True) -> None:
        """Set `needs_round` to False for a change that leaves no work for links or rules."""
        self._config = config
        self._needs_round = needs_round
        self._stamp = Stamp.load()
        self._held = ExitStack()
        self._database: Database | None = None
        self._has_opened = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def epoch(self) -> str:
        """Return the store's epoch, which changes when it is deleted, replaced or restored.

        Cursors are valid only for the epoch in which they were saved.
        """
        if not self._database and not store_path().exists():
            # Choose the epoch now, so that a first import can read before the store is created.
            self._stamp.reserve()
        elif not self._database and not self._stamp.is_current():
            with self.transaction():
                pass
        return self._stamp.epoch

    @contextmanager
    def transaction(self) -> Generator[Database]:
        """Run the block in a transaction, after locking and opening the store if necessary."""
        from .connection import private_log, translate_errors

        self._release_if_contended()
        try:
            with translate_errors():
                database = self._database or self._open()
                with private_log(), database.transaction():
                    yield database
        except BeaconError:
            # A fatal error kills the connection, so a connection is never reused after an error.
            self.release()
            raise
        if database.revision != self._stamp.revision:
            self._stamp.committed(database.revision)

    def commit(self, batch: StagedBatch) -> dict[str, int]:
        """Merge a batch, and return how many events of each harness were new or changed."""
        from .merge import merge_batch

        try:
            with log.timed(f"committing {batch.events} event(s)"), self.transaction() as database:
                changed = merge_batch(database, batch, self._config)
        finally:
            Path(batch.path).unlink(missing_ok=True)
        log.debug("%d event(s) were new or changed", sum(changed.values()))
        return changed

    def protect_commits(self) -> None:
        """Make sure that no client can undo the commits so far, before their input is deleted.

        DuckDB 1.4 does not find the log of a store that is a link. If Beacon crashed, and such a
        client then wrote to the store, the commits that are only in that log would be lost.
        """
        from .connection import translate_errors

        if self._database and store_path().is_symlink():
            with translate_errors():
                self._database.run("CHECKPOINT")

    def rewrite(self) -> None:
        """Move every row to a new file, since deleted text survives VACUUM and CHECKPOINT."""
        from .connection import translate_errors
        from .database_copies import copy_rows, replacing

        with self.transaction() as database:
            pass
        try:
            with (
                log.timed("rewriting the store"),
                translate_errors(),
                replacing(store_path()) as fresh,
            ):
                database.run("CHECKPOINT")
                # The old file stays open until it is replaced, which keeps clients out of it.
                copy_rows(database, fresh)
        finally:
            self.release()

    def on_idle(self) -> None:
        """Use a pause between commits to open the store early, or to let a waiting process in."""
        if not self._has_opened:
            with self.transaction():
                pass
        self._release_if_contended()

    def _release_if_contended(self) -> None:
        if self._database and another_process_is_waiting():
            log.debug("releasing the store, since another process is waiting for it")
            self.release()

    def release(self) -> None:
        """Close the store and release its lock. The next transaction opens it again."""
        database, self._database = self._database, None
        with self._held:
            if database:
                with log.timed("closing the store"):
                    close_database(database)
                try:
                    self._stamp.closed()
                except BeaconError as error:
                    # The only cost is that the next sync has to open the store to identify it.
                    log.failure("cannot save the store's stamp", error)

    def _open(self) -> Database:
        from .connection import open_to_write
        from .moving import despite_clients

        def attempt() -> Database:
            self._stamp = Stamp.load()
            return open_to_write(trusted=self._stamp.is_current())

        self._has_opened = True
        if self._needs_round and not pending_path().exists():
            replace_file(pending_path(), b"")
        self._held.enter_context(store_lock(shared=False))
        with log.timed(f"opening {store_path()} to write"):
            database = self._database = despite_clients(attempt)
        store_id = store_id_of(database)
        self._stamp.opened(store_id, database.revision)
        return database
