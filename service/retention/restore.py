"""Replaces the store with a backup, and puts back the files that the backup holds."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from ...core import log
from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.files import replace_file
from ...core.fs.layout import pending_path, store_path, wal_path
from ...core.fs.locks import Busy
from ...core.fs.state import DamagedRecord
from ...core.model.event import SessionKey
from ...core.model.times import now
from ...handoff.notes.storage import revise_notes
from ...ingest.redaction import Redactor
from ...store.alerts import alert_ids
from ...store.backups import renew_store_id, take_files, working_copy
from ...store.clients import clients_kept_out
from ...store.database import store_id_of
from ...store.database_copies import (
    BEFORE_RESTORE,
    backup_path,
    copy_bytes,
    copy_rows,
    register,
    replacing,
)
from ...store.delete import delete_forgotten, forgotten_in
from ...store.locks import reading, store_lock
from ...store.memory import OutOfMemory
from ...store.moving import despite_clients
from ...store.round_lock import round_lock
from ...store.rule_progress import hidden_from_rules
from ...store.stamp import Stamp
from ...store.tombstone_backup import Forgotten
from .alert_suppression import note_as_sent
from .redact import redact_rows
from .user_files import FilesToRestore


class Restored(msgspec.Struct):
    events: int
    sessions: int
    previous_store: str | None
    """The path at which the replaced store is kept."""
    files: list[str] = []
    """The files that were put back, as paths inside Beacon's folder."""
    previous_files: str | None = None
    """The folder in which the files that were replaced are kept."""


def restore(backup: Path, *, store_only: bool = False) -> Restored:
    """Replace the store with the backup, leaving out the sessions that were forgotten."""
    with round_lock(), working_copy(backup) as database:
        saved = take_files(database)
        files = FilesToRestore([] if store_only else saved, backup)
        has_patterns = _has_patterns(may_be_broken=files.has_config)
        forgotten_keys, raised = _read_current_store()
        try:
            forgotten = Forgotten.load()
        except DamagedRecord:
            # The list can be rebuilt only if the store or the backup names the forgotten sessions.
            if not forgotten_keys and not files.forgotten.sessions:
                raise
            log.debug("rebuilding the list of forgotten sessions from the store")
            forgotten = Forgotten()
        listed = {*forgotten_keys, *forgotten_in(database), *files.forgotten.sessions}
        if listed - forgotten.sessions or files.forgotten.briefs - forgotten.briefs:
            forgotten.sessions |= listed
            forgotten.briefs |= files.forgotten.briefs
            forgotten.save()
        with database.transaction(), hidden_from_rules(database):
            delete_forgotten(database, forgotten)
            renew_store_id(database)
        if has_patterns:
            redact_rows(database.transaction)
        note_as_sent(raised - alert_ids(database))
        store_id = store_id_of(database)
        events, sessions = (
            database.value(f"SELECT count(*) FROM {t}") for t in ("events", "sessions")
        )
        keep_as = backup_path(f"{BEFORE_RESTORE}-{now():%Y%m%dT%H%M%S.%f}")
        with store_lock(shared=False):
            with despite_clients(_keep_clients_out), replacing(store_path()) as fresh:
                copy_rows(database, fresh)
                previous = _keep_current_store(keep_as)
                replace_file(pending_path(), b"")
            Stamp.load().opened(store_id, database.revision)
        # With this name, `beacon forget` lists the folder among the copies that it cannot reach.
        keep_in = Path(f"{keep_as}-files")
        files.put_back(forgotten, keep_in)
        if has_patterns and files.written:
            revise_notes(Redactor.configured().redact)
        # The config comes last, since the backup may lack patterns that the user has added.
        files.put_back_config(keep_in)
    register(backup)
    kept_in = files.kept_in and str(files.kept_in)
    return Restored(events, sessions, previous and str(previous), sorted(files.written), kept_in)


def _has_patterns(*, may_be_broken: bool) -> bool:
    """Return whether the user has patterns. A config that is being replaced need not be valid."""
    try:
        return bool(load_config().capture.redact_patterns)
    except BeaconError:
        if may_be_broken:
            return False
        raise


def _read_current_store() -> tuple[list[SessionKey], set[str]]:
    """Return the store's forgotten sessions and its alerts' ids, or none if it is unreadable."""
    try:
        with reading() as database:
            return forgotten_in(database), alert_ids(database)
    except (Busy, OutOfMemory):
        raise
    except BeaconError as error:
        log.failure("the store that is being replaced cannot be read", error)
        return [], set()


def _keep_clients_out() -> ExitStack:
    """Lock the store's file until the result is closed, so that no client opens it meanwhile."""
    held = ExitStack()
    # A store that is missing or read-only does not prevent a restore.
    with suppress(OSError):
        held.enter_context(clients_kept_out(store_path()))
    return held


def _keep_current_store(kept: Path) -> Path | None:
    """Keep the current store at `kept`, and return that path, or None if there is no store."""
    current = Path(os.path.realpath(store_path()))
    if not current.exists():
        return None
    if not wal_path(current).exists():
        # A hard link takes no space, which matters when the disk is full.
        with suppress(OSError):
            os.link(current, kept)
    if not kept.exists():
        copy_bytes(current, kept)
    return kept
