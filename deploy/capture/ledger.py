"""What Beacon remembers of its changes, so that it can take back those and no others."""

from typing import Any, Literal

import msgspec

from ...core.errors import BeaconError, reason
from ...core.fs.layout import ledger_path


class LedgerEntry(msgspec.Struct):
    original: bytes | None
    """The file before Beacon first touched it. None if there was none."""
    claims: dict[str, dict[str, Any]] = {}
    """For each piece that is in the file, the values that it set."""


class Ledger(msgspec.Struct):
    version: Literal[1] = 1
    ports: tuple[int, int] | None = None
    files: dict[str, LedgerEntry] = {}
    made_folders: list[str] = []
    agent_folders: dict[str, list[str]] = {}
    """By harness. The variable that moved a folder may be unset by the time of uninstalling."""


def read_ledger() -> Ledger:
    try:
        return msgspec.json.decode(ledger_path().read_bytes(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except (OSError, msgspec.DecodeError) as error:
        raise BeaconError(
            f"cannot read {ledger_path()}: {reason(error)}. Move it away and run this again; "
            "the agents' OTLP settings must then be removed by hand."
        ) from error
