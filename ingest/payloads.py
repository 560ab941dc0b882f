"""From a spooled payload to events, by the mapper that its kind names."""

from collections.abc import Iterable
from datetime import datetime
from importlib import import_module

from ..core.event import Item
from ..core.tally import Tally

_PACKAGES = ("hooks", "otlp")


def items_of(kind: str, payload: bytes, received: datetime, tally: Tally) -> Iterable[Item]:
    """`kind` is a package and what it needs to know, such as `hooks claude` or `otlp logs json`.

    A bad record is counted. A payload that is no use at all raises.
    """
    package, *details = kind.split()
    if package not in _PACKAGES:
        raise ValueError(f"no mapper takes payloads of the kind {kind!r}")
    mapping = import_module(f".{package}.mapping", __package__)
    return mapping.items_of(details, payload, received, tally)
