"""What Beacon remembers of its changes, so that it can take back those and no others."""

from typing import Any

import msgspec

from ...core.fs.layout import ledger_path
from ...core.fs.state import DamagedRecord, RecordFile, load_state


class LedgerEntry(msgspec.Struct):
    original: bytes | None
    """The file before Beacon first touched it. None if there was none."""
    claims: dict[str, dict[str, Any]] = {}
    """For each piece that is in the file, the values that it set."""


class Ledger(RecordFile, kw_only=True):
    version: int = 1
    ports: tuple[int, int] | None = None
    files: dict[str, LedgerEntry] = {}
    made_folders: list[str] = []
    agent_folders: dict[str, list[str]] = {}
    """By harness. The variable that moved a folder may be unset by the time of uninstalling."""


def read_ledger() -> Ledger:
    try:
        return load_state(ledger_path(), Ledger)
    except DamagedRecord as error:
        raise DamagedRecord(
            f"{error} Without it, you must remove the agents' OTLP settings by hand."
        ) from error
