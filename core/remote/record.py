"""Records pairings, takeovers and revocations, one JSON object on each line of a file."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from ..errors import BeaconError, reason
from ..fs.files import replace_file
from ..fs.layout import device_record_path, lock_path
from ..fs.locks import locked
from ..model.times import now
from .devices import Device

Action = Literal["paired", "takeover", "revoked"]
# Each action has its own limit, so that a device cannot push its pairing out with takeovers.
_KEPT_OF_EACH_ACTION = 500
_MAX_DETAIL = 200


class Entry(msgspec.Struct, frozen=True):
    time: datetime
    action: Action
    device_id: str
    device_name: str
    detail: str


def record(action: Action, device: Device, detail: str = "") -> None:
    """Add an entry about that device. This waits for the disk, and may raise `BeaconError`.

    `detail` must hold no handle and no text from a session, since `forget` does not look here.
    """
    with locked(lock_path("device-record"), 5):
        added = Entry(now(), action, device.id, device.name, detail[:_MAX_DETAIL])
        counts, kept = Counter[Action](), list[Entry]()
        for entry in [added, *reversed(read_record())]:
            counts[entry.action] += 1
            if counts[entry.action] <= _KEPT_OF_EACH_ACTION:
                kept.append(entry)
        replace_file(device_record_path(), msgspec.json.Encoder().encode_lines(kept[::-1]))


def read_record() -> list[Entry]:
    """Return the entries, oldest first. A damaged line is left out."""
    entries: list[Entry] = []
    for line in _content(device_record_path()).splitlines():
        with suppress(ValueError, RecursionError):
            entries.append(msgspec.json.decode(line, type=Entry))
    return entries


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise BeaconError(f"cannot read {path}: {reason(error)}. Check its permissions.") from error
