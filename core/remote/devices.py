"""Reads and writes `devices.json`, which has the paired devices and the unused pairing codes.

Backups leave this file out, so that a restore cannot bring a revoked device back.
"""

import hashlib
from collections.abc import Generator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

import msgspec

from ..fs.atomic import flush
from ..fs.layout import devices_path, lock_path
from ..fs.locks import locked
from ..fs.state import RecordFile, load_state, save_state
from ..model.times import now

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Device(msgspec.Struct, frozen=True):
    """A paired browser."""

    id: str
    name: str
    may_type: bool
    paired_at: Moment = msgspec.field(default_factory=now)


class Code(msgspec.Struct, frozen=True):
    """What a pairing code grants to the browser that uses it."""

    name: str | None
    may_type: bool
    expires_at: Moment


class Devices(RecordFile, kw_only=True):
    """Each device by the hash of its credential, and each unused code by its own hash."""

    version: int = 1
    devices: dict[str, Device] = {}
    codes: dict[str, Code] = {}


def hashed(secret: str) -> str:
    """Hash a code or a credential. Both are long and random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def paired_devices() -> list[Device]:
    return list(load_state(devices_path(), Devices).devices.values())


def device_with(credential: str) -> Device | None:
    return load_state(devices_path(), Devices).devices.get(hashed(credential))


@contextmanager
def changing_devices() -> Generator[Devices]:
    """Yield the file's content without its expired codes, and save it unless the block fails."""
    with locked(lock_path("devices"), 5):
        known = load_state(devices_path(), Devices)
        known.codes = {key: code for key, code in known.codes.items() if code.expires_at > now()}
        yield known
        save_state(devices_path(), known)
        flush(devices_path().parent)  # A power cut must not undo a revocation.
