"""Open the store's file: configure DuckDB, create or upgrade the schema, and explain errors."""

import os
import resource
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.atomic import Replacement
from ..core.fs.layout import (
    config_path,
    copies_folder,
    new_store_path,
    spill_folder,
    state_folder,
    store_path,
    wal_path,
)
from ..core.model.redaction_version import PATTERNS_VERSION
from ..core.model.times import now
from . import engine
from .clients import HeldByClient, clients_kept_out, is_open_here
from .damage import damaged_store, is_damage, read_every_table
from .database import Database, attachable, close_database, store_id_of
from .database_copies import NEW_FILE, WRITABLE, backup_path, copy_bytes, remove, replacing
from .memory import raise_if_out_of_memory
from .migrations import FORMAT, upgrade
from .sql import tables_sql, views_sql

_READ_ONLY = "TYPE duckdb, READ_ONLY"
_DETACH = "USE memory; DETACH beacon"
# DuckDB reads 2,048 rows at a time, and rounds the room for each column up to a power of two. So
# merely reading rows of 64 KiB can take 256 MiB.
_WRITER_SETTINGS = {"memory_limit": "400MB", "threads": "1"}


class Outdated(BeaconError):
    """The store is of an older format, and opening it for writing upgrades it."""


def connect(**settings: str) -> Database:
    """Return a connection that has no file attached yet."""
    connection = engine.connect(
        config={
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "storage_compatibility_version": "v1.4.0",
            "temp_directory": str(spill_folder()),
            **_settings_for_address_limit(),
            **settings,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return Database(connection)


def _settings_for_address_limit() -> dict[str, str]:
    """Return the settings that keep DuckDB within `ulimit -v`, if that is set.

    DuckDB ignores the limit, and sizes itself by the machine, with five threads to a core. Each
    thread that reads long text holds up to 256 MiB of it, so there is room for only one.
    """
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        return {}
    return {"threads": "1", "async_threads": "2", "memory_limit": f"{limit * 2 // 5}B"}


def create_schema(database: Database) -> None:
    database.run(f"BEGIN; {tables_sql()} {views_sql()}")
    database.run(
        f"""INSERT INTO internal.store (format, store_id, revision, patterns_version)
        VALUES ({FORMAT}, uuid(), 0, {PATTERNS_VERSION}); COMMIT"""
    )


def empty_store() -> Database:
    """Return a store in memory that has the schema and no rows."""
    database = connect()
    create_schema(database)
    return database


@contextmanager
def open_to_read(*, in_parallel: bool = False) -> Generator[Database]:
    """Open the store read-only. Before the first sync, yield an empty store in memory."""
    database = connect()
    try:
        with translate_errors():
            if os.path.lexists(store_path()):
                # DuckDB starts a thread for each row group, and takes their size from this option.
                _attach(database, f"{WRITABLE}, READ_ONLY" if in_parallel else _READ_ONLY)
                if database.format < FORMAT:
                    raise Outdated(f"{store_path()} is of an older format. Run `beacon sync`.")
            else:
                create_schema(database)
            yield database
    finally:
        close_database(database)


def open_to_write(*, trusted: bool) -> Database:
    """Open the store for writing, and create or upgrade it if necessary.

    `trusted` means that the file is as this Beacon left it, so its format need not be checked
    first.
    """
    database = connect(**_WRITER_SETTINGS)
    try:
        # A symlink to an unmounted disk still counts as a store, and must not be replaced.
        if not os.path.lexists(store_path()):
            _create(database, store_path())
        elif not trusted:
            # Opening for writing replays the write-ahead log into the file. A store of a newer
            # format must be left unchanged, so check the format read-only first.
            if is_open_here(store_path(), to_write=True):
                raise HeldByClient  # Closing the file again would cost that client its lock.
            _attach(database, _READ_ONLY)
            database.run(_DETACH)
        _attach(database, WRITABLE)
        if database.format < FORMAT:
            _upgrade_after_a_backup(database)
    except BaseException:
        close_database(database)
        raise
    return database


@contextmanager
def open_copy(path: Path, named: Path | None = None) -> Generator[Database]:
    """Open a private copy of a store for writing, and upgrade it to the current format.

    The error about a newer format calls the file `named`, if that is given.
    """
    database = connect(**_WRITER_SETTINGS)
    with database.connection:
        literal = attachable(path, "Choose another file")
        database.run(f"ATTACH {literal} AS beacon ({WRITABLE}); USE beacon")
        read_format(database, named or path)
        if database.format < FORMAT:
            _upgrade(database)
        yield database
        database.run("CHECKPOINT")


@contextmanager
def open_as_it_is(path: Path, *, to_write: bool) -> Generator[Database]:
    """Open one of the store's copies, without checking or upgrading its format."""
    database = connect(**_WRITER_SETTINGS)
    with database.connection:
        _attach_file(database, path, WRITABLE if to_write else _READ_ONLY)
        yield database


def check_blocks(database: Database) -> None:
    """Read the whole of the open store, in as little memory as a writer uses."""
    for name, value in _WRITER_SETTINGS.items():
        database.run(f"SET {name} = '{value}'")
    read_every_table(database)


@contextmanager
def translate_errors() -> Generator[None]:
    """Turn DuckDB's errors in the block into messages that say what to do."""
    try:
        yield
    except engine.Error as error:
        raise_if_out_of_memory(error, f"use the store {store_path()}")
        if is_damage(error):
            raise damaged_store(error, "read") from error
        raise BeaconError(
            f"cannot use the store {store_path()}: {reason(error).rstrip('.')}. What was stored "
            "before is kept. Check the disk's free space and the file's permissions, and try again."
        ) from error


def _upgrade_after_a_backup(database: Database) -> None:
    store_id = store_id_of(database)
    # Detach before copying, since closing any handle on a file drops this process's lock on it.
    database.run(f"CHECKPOINT; {_DETACH}")
    with (
        replacing(backup_path(f"format-{database.format}-{store_id[:8]}")) as backup,
        clients_kept_out(store_path()),
    ):
        copy_bytes(store_path(), backup)
    _attach(database, WRITABLE)
    with private_log():
        _upgrade(database)


def _upgrade(database: Database) -> None:
    with log.timed(f"upgrading the store from format {database.format} to {FORMAT}"):
        upgrade(database)


def _create(database: Database, path: Path) -> None:
    """Build the store in a scratch file and rename it, so a crash cannot leave half a schema."""
    log.debug("creating a new store at %s", path)
    scratch = new_store_path()
    remove(scratch)
    if wal_path(path).exists():
        # This write-ahead log has the last commits of a store that was moved away without it.
        log.debug("moving %s, which has no store, to the backups", wal_path(path))
        wal_path(path).replace(wal_path(backup_path(f"left-behind-{now():%Y%m%dT%H%M%S}")))
    with Replacement(path, scratch=scratch):
        database.run(f"ATTACH {attachable(scratch)} AS beacon ({NEW_FILE}); USE beacon")
        create_schema(database)
        database.run(f"CHECKPOINT; {_DETACH}")
        scratch.chmod(0o600)
        _make_new_folder_private(path.parent)


def _make_new_folder_private(folder: Path) -> None:
    """Make the folder private if it has only Beacon's own files. A shared one keeps its mode.

    The user may have created the folder by hand, to hold config.toml.
    """
    if {entry.name for entry in folder.iterdir()} <= {config_path().name, state_folder().name}:
        with suppress(OSError):
            folder.chmod(0o700)


@contextmanager
def private_log() -> Generator[None]:
    """Keep the write-ahead log private while the block changes the open store.

    DuckDB creates that file with the umask's mode, and has no setting for it, but it does reuse an
    empty file that is already there. This is needed only where other users can enter the store's
    folder.
    """
    wal = wal_path(Path(os.path.realpath(store_path())))
    if not wal.parent.stat().st_mode & 0o077:
        yield
        return
    with suppress(OSError):  # DuckDB reports a folder that cannot be written.
        os.close(os.open(wal, os.O_CREAT, 0o600))
    try:
        yield
    finally:
        with suppress(OSError):
            if not wal.stat().st_size:
                wal.unlink()


def _attach(database: Database, options: str) -> None:
    """Attach the store's file. Raise `HeldByClient` if a client is in the way."""
    path = store_path()
    try:
        _attach_file(database, path, options)
    except engine.Error as error:
        raise _unreadable_error(error) from error
    try:
        read_format(database, path)
    except (engine.CatalogException, engine.BinderException, ValueError) as error:
        # The file is a database, but it lacks the table or the row that every store has.
        raise damaged_store(error) from error
    except engine.Error as error:
        raise _unreadable_error(error) from error


def _attach_file(database: Database, path: Path, options: str) -> None:
    if is_open_here(path, to_write=options == WRITABLE):
        raise HeldByClient
    try:
        database.run(f"ATTACH {attachable(path)} AS beacon ({options}); USE beacon")
    except engine.Error as error:
        if "Could not set lock" in str(error):
            raise HeldByClient from error
        raise


def read_format(database: Database, path: Path) -> None:
    """Load the store's format and revision into `database`, and refuse a newer format."""
    ((database.format, database.revision),) = database.run(
        "SELECT format, revision FROM internal.store"
    )
    if database.format > FORMAT:
        raise BeaconError(
            f"{path} was written by a newer Beacon (format {database.format}; this one reads "
            f"{FORMAT}). It was left unchanged. Upgrade Beacon to use it."
        )


def _broken_link_error() -> BeaconError:
    return BeaconError(
        f"cannot open the store {store_path()}: it is a link to {os.path.realpath(store_path())}, "
        "which is missing. It was left unchanged. Check that its disk is mounted. If you moved "
        f"the store by hand, move the folder {copies_folder(store_path()).name} with it."
    )


def _unreadable_error(error: Exception) -> BeaconError:
    raise_if_out_of_memory(error, f"open the store {store_path()}")
    if is_damage(error):
        return damaged_store(error)
    if store_path().is_symlink() and not store_path().exists():
        return _broken_link_error()
    return BeaconError(
        f"cannot open the store {store_path()}: {reason(error).rstrip('.')}. It was left "
        "unchanged. If a newer Beacon wrote it, upgrade. Otherwise check that its disk is mounted "
        "and has free space, and the file's permissions."
    )
