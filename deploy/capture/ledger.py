"""Records Beacon's changes to agents' settings, so that it can undo those and no others."""

from typing import Any

import msgspec

from ...core.fs.layout import ledger_path
from ...core.fs.state import DamagedRecord, RecordFile, load_state


class LedgerEntry(msgspec.Struct):
    """What Beacon changed in one file."""

    original: bytes | None
    """The file's content before Beacon first touched it, or None if it did not exist."""
    claims: dict[str, dict[str, Any]] = {}
    """For each piece that is in the file, the values that it set."""


class Ledger(RecordFile, kw_only=True):
    """The content of `installed.json`."""

    version: int = 1
    ports: tuple[int, int] | None = None
    files: dict[str, LedgerEntry] = {}
    made_folders: list[str] = []
    agent_folders: dict[str, list[str]] = {}
    """Each harness's folders. A variable that moved one may be unset when Beacon is uninstalled."""


def read_ledger() -> Ledger:
    try:
        return load_state(ledger_path(), Ledger)
    except DamagedRecord as error:
        raise DamagedRecord(
            f"{error} Without it, you must remove the agents' OTLP settings by hand."
        ) from error
