"""From a spooled payload to events, by the mapper that its kind names."""

from collections.abc import Iterable
from datetime import datetime
from importlib import import_module

from ..core.model.event import Item
from ..runtimes.base.tally import SkipCounts

_MODULE_OF = {"hooks": ".hooks", "otlp": ".otlp.mapping"}


def items_of(kind: str, payload: bytes, received: datetime, tally: SkipCounts) -> Iterable[Item]:
    """`kind` is a package and what it needs to know, such as `hooks claude` or `otlp logs json`.

    A bad record is counted. A payload that is no use at all raises.
    """
    package, *details = kind.split()
    if package not in _MODULE_OF:
        raise ValueError(f"no mapper takes payloads of the kind {kind!r}")
    mapping = import_module(_MODULE_OF[package], __package__)
    return mapping.items_of(details, payload, received, tally)
