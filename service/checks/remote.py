"""Checks that paired devices can reach the dashboard, if `[remote]` turns them on."""

from collections.abc import Iterator

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import devices_path
from ...core.remote.devices import paired_devices
from .check import Check


def check_remote() -> Iterator[Check]:
    try:
        remote = load_config().remote
    except BeaconError:
        return  # The config check has already reported this.
    if remote.origin:
        from ..remote.readiness import reachability

        yield from reachability(remote)
        yield Check("remote", str(devices_path()), "ok", f"{len(paired_devices())} paired")
    elif remote.listen:
        message = "[remote] has no origin, so nothing listens there"
        yield Check("remote", remote.listen, "warn", message, "Set `origin` under [remote].")
