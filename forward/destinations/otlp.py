"""The `otlp` destination, which sends log records and, with `traces`, a trace for each turn."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.config.destinations import OtlpForward
from ...store.change_feed import Changes
from ...store.paging import split_by_size
from ..protocol import Rejected
from ..shutdown import allowing_exit
from .otlp_answers import TooLarge
from .otlp_export import Exporter
from .otlp_logs import log_records
from .otlp_traces import spans

_MAX_CHARACTERS = 500_000
"""The limit for one request. At four bytes each, it is still under gRPC's usual 4 MiB."""


class OtlpDestination:
    """An OTLP receiver, reached over HTTP or gRPC."""

    batch_size = 1000

    def __init__(self, forward: OtlpForward) -> None:
        self._is_filtered = bool(forward.filter)
        self._logs = Exporter(forward, "logs")
        self._traces = Exporter(forward, "traces") if forward.traces else None

    def send(self, changes: Changes) -> None:
        records = [(each, each.log_record.attributes) for each in log_records(changes)]
        refusals = [r for part in _split_into_requests(records) for r in _deliver(self._logs, part)]
        if self._traces:
            found = [(s, s.attributes) for s in spans(changes, is_filtered=self._is_filtered)]
            refusals += [
                r for part in _split_into_requests(found) for r in _deliver(self._traces, part)
            ]
        if refusals:
            raise refusals[0]

    def probe(self) -> None:
        for exporter in filter(None, (self._logs, self._traces)):
            exporter.export([])

    def close(self) -> None:
        for exporter in filter(None, (self._logs, self._traces)):
            exporter.close()


def open_destination(forward: OtlpForward) -> OtlpDestination:
    return OtlpDestination(forward)


def _split_into_requests(items: Sequence[tuple[object, Any]]) -> Iterator[list[object]]:
    """Split the items, each given with its attributes, into lists that fit one request."""
    for part in split_by_size(items, lambda each: _characters_in(each[1]), _MAX_CHARACTERS):
        yield [item for item, _ in part]


def _characters_in(attributes: Any) -> int:
    return sum(len(name) + len(str(value)) for name, value in attributes.items())


def _deliver(exporter: Exporter, items: list[object]) -> list[Rejected]:
    """Export the items, in halves if they are too large, and return any refusals.

    Refusals are not raised, so that one refused request does not lose the rest of the batch.
    """
    try:
        with allowing_exit():
            exporter.export(items)
    except Rejected as refusal:
        if isinstance(refusal, TooLarge) and (half := len(items) // 2):
            return _deliver(exporter, items[:half]) + _deliver(exporter, items[half:])
        return [refusal]
    return []
