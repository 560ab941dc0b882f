"""Makes pairing codes, exchanges them for credentials, and revokes devices."""

import secrets
from datetime import datetime, timedelta

from ..errors import BeaconError
from ..model.times import now
from .devices import Code, Device, changing_devices, hashed
from .record import record

_CODE_LIFETIME = timedelta(minutes=5)
_MAX_NAME = 60


class WrongCode(BeaconError):
    """The code is used, expired or unknown. A stranger is not told which."""


def new_code(name: str | None, *, may_type: bool) -> tuple[str, datetime]:
    """Return a code that pairs one device, and the time at which it expires."""
    if name is not None:
        name = " ".join(name.split())
        if not (name and name.isprintable() and len(name) <= _MAX_NAME):
            raise BeaconError(
                f"a device's name must have 1 to {_MAX_NAME} printable characters. "
                "Choose another, or leave --name out."
            )
    code, expires_at = secrets.token_hex(16), now() + _CODE_LIFETIME
    with changing_devices() as known:
        known.codes[hashed(code)] = Code(name, may_type, expires_at)
    return code, expires_at


def redeem_code(code: str, old_credential: str) -> tuple[Device, str]:
    """Use the code up, and return the device and its new credential.

    A browser that was paired already keeps its id, and its old credential stops working.
    """
    with changing_devices() as known:
        if not (grant := known.codes.pop(hashed(code), None)):
            raise WrongCode(
                "This link has been used, has expired or is incomplete. "
                "Run `beacon remote pair` for a new one."
            )
        old = known.devices.pop(hashed(old_credential), None)
        device_id = old.id if old else secrets.token_hex(4)
        name = grant.name or (old.name if old else f"device-{device_id[:4]}")
        device, credential = Device(device_id, name, grant.may_type), secrets.token_urlsafe(32)
        known.devices[hashed(credential)] = device
        detail = "may type" if device.may_type else "read-only"
        record("paired", device, f"{detail}, replacing its old credential" if old else detail)
    return device, credential


def revoke(id_or_name: str | None) -> list[Device]:
    """Revoke one device. With None, revoke them all and cancel the unused codes."""
    with changing_devices() as known:
        revoked = list(known.devices.values())
        if id_or_name is None:
            known.codes.clear()
        else:
            revoked = [_named(id_or_name, revoked)]
        known.devices = {key: each for key, each in known.devices.items() if each not in revoked}
    try:
        for device in revoked:
            record("revoked", device)
    except BeaconError as error:
        raise BeaconError(f"the revocation took effect, but was not recorded: {error}") from error
    return revoked


def _named(given: str, devices: list[Device]) -> Device:
    wanted = " ".join(given.split()).casefold()
    found = [each for each in devices if each.id == wanted] or [
        each for each in devices if each.name.casefold() == wanted
    ]
    if not found:
        raise BeaconError(
            f'no paired device has the id or name "{given}". `beacon remote list` shows them.'
        )
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise BeaconError(f'{len(found)} devices are named "{given}". Give an id: {ids}.')
    return found[0]
