"""Says whether a device could reach the dashboard, for `beacon remote pair` and `beacon doctor`."""

import time
from collections.abc import Iterator
from datetime import timedelta

from ...core.config.settings import Remote, load_config
from ...core.errors import BeaconError
from ...core.fs.layout import config_path
from ...core.fs.locks import is_locked
from ...core.model.times import now
from ..checks.check import Check
from .certificate import server_context, valid_until
from .port import any_server_lock_path, bind, is_port_served

_EXPIRES_SOON = timedelta(days=7)
# A server needs a moment to notice a config that was only just saved.
_PATIENCE_SECONDS = 2


def required_remote() -> Remote:
    """Return `[remote]`, or raise an error if it names no origin."""
    if (remote := load_config().remote).origin is None:
        raise BeaconError(
            f"paired devices are off, since {config_path()} has no origin under [remote]. Set it "
            'to the address that devices will use, as in origin = "https://beacon.example.com".'
        )
    return remote


def reachability(remote: Remote) -> Iterator[Check]:
    """Check the certificate, and that a server is serving devices. A proxy is not tried."""
    try:
        if remote.certificate:
            yield _certificate(remote)
        yield _server(remote)
    except BeaconError as error:
        yield Check(
            "remote", f"https://{remote.host()}", "fail", str(error), "Do as the message says."
        )


def _certificate(remote: Remote) -> Check:
    expiry, target = valid_until(remote, server_context(remote)), remote.certificate or ""
    if expiry - now() < _EXPIRES_SOON:
        message = f"the certificate expires on {expiry:%Y-%m-%d}"
        return Check("remote", target, "warn", message, "Renew it.")
    return Check("remote", target, "ok", f"fits the key and the origin until {expiry:%Y-%m-%d}")


def _server(remote: Remote) -> Check:
    origin, address = f"https://{remote.host()}", remote.address()
    is_running = is_locked(any_server_lock_path())
    if address and not (is_running and _gets_port(remote)):
        bind(address).close()
        is_running = False
    if not is_running:
        action = "Run `beacon dashboard` or `beacon endpoint serve`."
        return Check("remote", origin, "warn", f"no server is serving {origin}", action)
    message = f"Beacon listens on {remote.listen}" if address else "the dashboard is running"
    untried = "" if remote.certificate else "; the proxy was not tried"
    return Check("remote", origin, "ok", message + untried)


def _gets_port(remote: Remote) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (is_held := is_port_served(remote)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return is_held
