"""The store's files."""

from pathlib import Path

from .atomic import beacon_home


def store_path() -> Path:
    return beacon_home() / "beacon.duckdb"


def log_of(database_file: Path) -> Path:
    return Path(f"{database_file}.wal")


def state_folder() -> Path:
    """Cursors, locks and marks. Deleting it loses nothing."""
    return beacon_home() / "state"


def outbox_folder() -> Path:
    return beacon_home() / "outbox"


def staging_folder() -> Path:
    return state_folder() / "staging"


def pending_path() -> Path:
    """There from a round's first write until its last step, and so also after a crash."""
    return state_folder() / "pending"
