"""Whole copies of the store: making them, and knowing where they are."""

import os
import shutil
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.atomic import (
    beacon_home,
    cannot_write,
    flush,
    private_folder,
    remove_abandoned,
    scratch_suffix,
)
from ..core.fs.layout import log_of, store_path
from ..core.fs.state import State, load_state, save_state
from .batch import MOST_EVENTS
from .database import Database, attachable

WRITABLE = f"TYPE duckdb, ROW_GROUP_SIZE {MOST_EVENTS}"


class _Register(State):
    paths: list[str] = []


def kept_path(name: str) -> Path:
    """For a copy that Beacon makes by itself, before it changes or replaces the store."""
    return private_folder(beacon_home() / "backups") / f"{name}.duckdb"


def register(path: Path) -> None:
    """So that `forget` can name it. A backup must also work from a folder that is read-only."""
    with suppress(BeaconError):
        paths = {*map(str, known_copies()), os.path.realpath(path)}
        save_state(_register_path(), _Register(paths=sorted(paths)))


def known_copies() -> list[Path]:
    """With those that are not to be seen now, since a backup's disk is often unplugged."""
    registered = map(Path, load_state(_register_path(), _Register).paths)
    kept = (beacon_home() / "backups").glob("*.duckdb*")
    return sorted({*kept, *(p for p in registered if p.exists() or not p.parent.exists())})


def copy_bytes(source: Path, target: Path) -> None:
    """With the log that a crash left. Nobody may be writing to the source."""
    log_of(target).unlink(missing_ok=True)
    for old, new in ((source, target), (log_of(source), log_of(target))):
        if old == source or old.exists():
            new.touch(0o600)
            shutil.copyfile(old, new)


def copy_rows(database: Database, target: Path) -> None:
    """Into a new file, which has no trace of what was deleted from the old one."""
    source = database.value("SELECT current_database()")
    database.run(f"ATTACH {attachable(target, 'Choose another file')} AS copied ({WRITABLE})")
    database.run(f"COPY FROM DATABASE {source} TO copied; CHECKPOINT copied; DETACH copied")


@contextmanager
def replacing(path: Path) -> Generator[Path]:
    """A file to write, which then takes the place of `path`, or of what that links to."""
    real = Path(os.path.realpath(path))
    aside = real.with_name(f".{real.name}{scratch_suffix()}")
    remove_abandoned(real.parent, f".{real.name}.")
    mask = os.umask(0o077)
    try:
        remove(aside)
        yield aside
        flush(aside)
        # The log of a database that was here would be replayed into the new one.
        log_of(real).unlink(missing_ok=True)
        aside.replace(real)
        with suppress(OSError):
            flush(real.parent)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        os.umask(mask)
        with suppress(OSError):
            remove(aside)


@contextmanager
def written_aside(path: Path) -> Generator[Path]:
    """As `replacing`, for a file that a person named."""
    from duckdb import IOException

    if os.path.realpath(path).removesuffix(".wal") == os.path.realpath(store_path()):
        raise BeaconError(f"{path} is the store itself. Choose another file.")
    if path.exists() and not path.is_file():
        raise BeaconError(f"{path} is not a regular file. Name one, or redirect the output with >.")
    try:
        with replacing(path) as aside:
            yield aside
    except IOException as error:
        raise cannot_write(path, error) from error


def remove(path: Path) -> None:
    for file in (log_of(path), path):
        file.unlink(missing_ok=True)


def _register_path() -> Path:
    return beacon_home() / "copies.json"
