"""Defines every path in Beacon's folder. `docs/reference/configuration.md` describes each file.

The hook imports this module on every call, and importing pathlib would slow it down by a quarter.
So the few paths that the hook needs are strings, and pathlib is imported at its first use.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def _home() -> str:
    folder = os.path.expanduser(os.environ.get("BEACON_HOME") or "~/.beacon/endpoint")
    return folder if os.path.isabs(folder) else os.path.join(os.getcwd(), folder)


def beacon_home() -> Path:
    from pathlib import Path

    from ..errors import BeaconError

    folder = _home()
    try:
        folder.encode()
    except UnicodeError:
        raise BeaconError(
            f"the path {os.fsencode(folder)!r} is not UTF-8, which DuckDB needs. "
            "Rename the folder, or set BEACON_HOME to another."
        ) from None
    return Path(folder)


# The paths that the hook uses.


def spool_folder() -> str:
    return os.path.join(_home(), "spool")


def spool_size_path() -> str:
    return os.path.join(_home(), "state", "spool.size")


def armed_folder() -> str:
    return os.path.join(_home(), "armed")


def auto_handoff_path(runtime: str, session_id: str) -> str:
    return os.path.join(_home(), "auto-handoff", f"{runtime}-{session_id}.json")


def session_starts_folder() -> str:
    return os.path.join(_home(), "state", "terminals")


# The files that the user writes.


def config_path() -> Path:
    return beacon_home() / "config.toml"


def rules_folder() -> Path:
    return beacon_home() / "rules"


def disabled_rules_path() -> Path:
    return rules_folder() / "disabled.json"


def exceptions_path() -> Path:
    return rules_folder() / "exceptions.toml"


# The store, and the records that cannot be rebuilt.


def store_path() -> Path:
    return beacon_home() / "beacon.duckdb"


def wal_path(database_file: Path) -> Path:
    """Return the path of DuckDB's write-ahead log for that file."""
    return database_file.with_name(f"{database_file.name}.wal")


def copies_folder(database_file: Path) -> Path:
    """Return the folder of the copies that the store moves to while a client has it open."""
    return database_file.with_name(f"{database_file.name}.copies")


def has_moved() -> bool:
    """Return whether the store has such copies, or a client left a log beside a link to it."""
    store = store_path()
    real = store.parent / os.path.realpath(store)
    return (
        real.parent.parent.name == f"{real.name}.copies"
        or any(copies_folder(file).is_dir() for file in (store, real) if file.name)
        or (store.is_symlink() and wal_path(store).exists())
    )


def backups_folder() -> Path:
    return beacon_home() / "backups"


def known_copies_path() -> Path:
    return beacon_home() / "copies.json"


def forgotten_path() -> Path:
    return beacon_home() / "forgotten.json"


def ledger_path() -> Path:
    return beacon_home() / "installed.json"


def briefs_folder() -> Path:
    return beacon_home() / "handoffs"


def issued_briefs_folder() -> Path:
    return beacon_home() / "issued"


def notes_folder() -> Path:
    return beacon_home() / "notes"


def refused_notes_folder() -> Path:
    return notes_folder() / ".refused"


def notes_lock_path() -> Path:
    return notes_folder() / ".lock"


def outbox_folder() -> Path:
    return beacon_home() / "outbox"


def link_choices_path() -> Path:
    return beacon_home() / "links.json"


def rejected_payloads_folder() -> Path:
    return beacon_home() / "spool" / "set-aside"


def dashboard_token_path() -> Path:
    return beacon_home() / "dashboard.token"


def devices_path() -> Path:
    return beacon_home() / "devices.json"


def device_record_path() -> Path:
    return beacon_home() / "devices-record.jsonl"


def xterm_folder() -> Path:
    return beacon_home() / "xterm"


# Cursors, caches and locks. Deleting them loses nothing.


def state_folder() -> Path:
    return beacon_home() / "state"


def subagent_parents_path(runtime_name: str) -> Path:
    return state_folder() / f"subagents-of-{runtime_name}.json"


def cursors_path(runtime_name: str) -> Path:
    return state_folder() / f"{runtime_name}.json"


def cursor_parts_folder(cursors: Path) -> Path:
    """Return the folder for the cursors that do not fit in this file."""
    return cursors.with_name(f"{cursors.name}.parts")


def last_sync_path(runtime_name: str) -> Path:
    """Return the path of an empty file, whose time is that of the runtime's last good sync."""
    return state_folder() / f"{runtime_name}.synced"


def source_problems_path() -> Path:
    return state_folder() / "problems.json"


def pending_path() -> Path:
    """Return the path of the file that exists from a round's first write until its last step."""
    return state_folder() / "pending"


def staging_folder() -> Path:
    return state_folder() / "staging"


def new_store_path() -> Path:
    return state_folder() / "new.duckdb"


def spill_folder() -> Path:
    return state_folder() / f"spill-{os.getpid()}"


def stamp_path() -> Path:
    return state_folder() / "store.json"


def round_notes_path() -> Path:
    return state_folder() / "round.json"


def continuations_path() -> Path:
    return state_folder() / "continuations.json"


def spool_totals_path() -> Path:
    return state_folder() / "spool.json"


def sent_alerts_path() -> Path:
    return state_folder() / "told.json"


def rule_cache_path(name: str) -> Path:
    return state_folder() / f"{name}.json"


def checkpoints_folder() -> Path:
    return state_folder() / "forward"


def pull_folder() -> Path:
    return state_folder() / "pull"


def fleet_cache_folder() -> Path:
    return state_folder() / "lake"


def tickets_folder() -> Path:
    return state_folder() / "tickets"


def workspace_path() -> Path:
    return state_folder() / "workspace.json"


def terminal_records_folder() -> Path:
    return state_folder() / "running"


def attach_folder() -> Path:
    return state_folder() / "attach"


def lock_path(name: str) -> Path:
    return state_folder() / f"{name}.lock"
