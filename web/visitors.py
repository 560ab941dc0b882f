"""Tells a route who is asking: the local user, or a paired device."""

from starlette.requests import HTTPConnection
from starlette.types import Scope

from ..core.remote.devices import Device

_KEY = "beacon.device"


def device_of(connection: HTTPConnection) -> Device | None:
    """Return the device that made this request or websocket, or None for the local user."""
    return connection.scope.get(_KEY)


def as_device(scope: Scope, device: Device) -> Scope:
    """Return the scope of the same request, marked as coming from that device."""
    return {**scope, _KEY: device}
