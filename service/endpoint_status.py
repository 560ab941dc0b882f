"""Reports the state of live capture: what each agent has installed, and the server's health."""

from datetime import datetime
from typing import NamedTuple

from ..core.model.decoding import Json
from ..deploy.capture.inspection import Part, inspect, installed_ports
from .doctor import server_health
from .status import Status, status


class EndpointStatus(NamedTuple):
    parts: list[Part]
    is_server_set_up: bool
    server_health: Json | None
    """The server's own report, or None if it does not answer."""
    store: Status
    last_event_at: datetime | None


def endpoint_status() -> EndpointStatus:
    parts, ports, store = inspect(), installed_ports(), status()
    health = server_health(ports[1]) if ports else None
    last_event_at = max(filter(None, (each.last_event_at for each in store.runtimes)), default=None)
    return EndpointStatus(parts, bool(ports), health, store, last_event_at)
