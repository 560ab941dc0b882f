"""Turn a spooled payload into events, with the mapper that its kind names."""

from collections.abc import Iterable
from datetime import datetime
from importlib import import_module

from ..core.model.decoding import Json
from ..core.model.event import Item
from ..runtimes.base.skip_counts import SkipCounts

_MODULE_OF = {"hooks": ".hooks", "otlp": ".otlp.mapping"}


def items_of(
    kind: str, payload: bytes, received: datetime, skipped: SkipCounts
) -> Iterable[Item | Json]:
    """Return the payload's items. Count a bad record, and raise if the whole payload is unusable.

    `kind` is the channel and its details, such as `hooks claude` or `otlp logs json`. An alert
    that another Beacon sent is a dict.
    """
    package, *details = kind.split()
    if package not in _MODULE_OF:
        raise ValueError(f"no mapper takes payloads of the kind {kind!r}")
    mapping = import_module(_MODULE_OF[package], __package__)
    return mapping.items_of(details, payload, received, skipped)
