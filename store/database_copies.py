"""Make whole copies of the store, and keep a list of where they are."""

import os
import shutil
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.atomic import Replacement, flush, scratch_path
from ..core.fs.files import cannot_write, private_folder, remove_abandoned
from ..core.fs.layout import backups_folder, copies_folder, known_copies_path, store_path, wal_path
from ..core.fs.state import RecordFile, load_state, save_state
from .batch import MAX_EVENTS
from .database import Database, attachable

WRITABLE = f"TYPE duckdb, ROW_GROUP_SIZE {MAX_EVENTS}"
NEW_FILE = f"{WRITABLE}, BLOCK_SIZE 65536"
"""Every sync ends by writing several whole blocks, so they are a quarter of the default size."""
BEFORE_RESTORE = "before-restore"
"""How the name of whatever a restore replaced begins."""


class _KnownCopies(RecordFile, kw_only=True):
    """The file that lists the backups and snapshots which the user has made."""

    version: int = 1
    paths: list[str] = []


def backup_path(name: str) -> Path:
    """Return the path for a copy that Beacon makes before it changes or replaces the store."""
    return private_folder(backups_folder()) / f"{name}.duckdb"


def register(path: Path) -> None:
    """Add a copy to the list, so that `beacon forget` can name it.

    An error is ignored, since a backup must also work when Beacon's folder is read-only.
    """
    try:
        paths = {*map(str, known_copies()), os.path.realpath(path)}
        save_state(known_copies_path(), _KnownCopies(paths=sorted(paths)))
    except BeaconError as error:
        log.failure(f"cannot record the copy {path}", error)


def known_copies() -> list[Path]:
    """List the copies of the store.

    This includes those whose whole folder is missing, since a backup's disk is often unplugged.
    """
    registered = map(Path, load_state(known_copies_path(), _KnownCopies).paths)
    kept = backups_folder().glob("*.duckdb*")
    return sorted({*kept, *(p for p in registered if p.exists() or not p.parent.exists())})


def copy_bytes(source: Path, target: Path) -> None:
    """Copy a database file, and any write-ahead log that a crash left beside it.

    No process may be writing to the source.
    """
    wal_path(target).unlink(missing_ok=True)
    for old, new in ((source, target), (wal_path(source.resolve()), wal_path(target))):
        if old == source or old.exists():
            new.touch(0o600)
            with log.timed(f"copying {old} to {new}"):
                shutil.copyfile(old, new)


def copy_rows(database: Database, target: Path) -> None:
    """Copy every row into a new file, which has no trace of what was deleted from the old one."""
    source = database.value("SELECT current_database()")
    database.run(f"ATTACH {attachable(target, 'Choose another file')} AS copied ({NEW_FILE})")
    with log.timed(f"copying the store's rows to {target}"):
        database.run(f"COPY FROM DATABASE {source} TO copied; CHECKPOINT copied; DETACH copied")


@contextmanager
def replacing(path: Path) -> Generator[Path]:
    """Yield a scratch path to write, which then replaces `path`, or the file that it links to."""
    real = Path(os.path.realpath(path))
    remove_abandoned(real.parent, f".{real.name}.")
    # DuckDB has no setting for the mode of its files, so they are made in a private folder.
    folder = Path(scratch_path(real))
    try:
        folder.mkdir(0o700, exist_ok=True)
        with Replacement(real, scratch=folder / real.name) as scratch:
            yield Path(scratch)
            os.chmod(scratch, 0o600)
            # DuckDB would replay the old database's write-ahead log into the new one.
            wal_path(real).unlink(missing_ok=True)
        with suppress(OSError):
            flush(real.parent)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing_user_file(path: Path) -> Generator[Path]:
    """Do as `replacing` does, after checking that the path which the user gave may be replaced."""
    from duckdb import IOException

    store = Path(os.path.realpath(store_path()))
    if os.path.realpath(os.path.realpath(path).removesuffix(".wal")) == str(store):
        raise BeaconError(f"{path} is the store itself. Choose another file.")
    if copies_folder(store).name in Path(os.path.realpath(path)).parent.parts:
        raise BeaconError(f"{path} is among the store's own copies. Choose another folder.")
    if path.exists() and not path.is_file():
        raise BeaconError(f"{path} is not a regular file. Name one, or redirect the output with >.")
    try:
        with replacing(path) as scratch:
            yield scratch
    except IOException as error:
        raise cannot_write(path, error) from error


def remove(path: Path) -> None:
    """Delete a database file and its write-ahead log."""
    for file in (wal_path(path), path):
        file.unlink(missing_ok=True)
