"""Define the one shape that OTLP log records, spans and metric points are decoded to."""

from hashlib import blake2b
from operator import attrgetter
from typing import Any

import msgspec

from ...core.model.decoding import Json, as_int, as_text
from .otlp_resource import Resource

MAX_NESTING = 100
"""The deepest nesting in a body. This is the protobuf parser's limit, and JSON has it too."""
MAX_RECORDS = 200_000
CUMULATIVE = 2
STATUS_ERROR = 2

_canonical = msgspec.json.Encoder(order="sorted", enc_hook=attrgetter("identity")).encode


class TooManyParts(Exception):
    """A body is within the size limit, but has too many parts to decode in memory or in time."""


class OtlpRecord(msgspec.Struct, gc=False):
    """A log record, a span or a metric point."""

    resource: Resource
    attributes: Json
    name: str
    time: int
    """Nanoseconds since 1970, or 0. For a span or a point, this is the end time."""
    body: Any = None
    """A log record's body, or a point's value or the sum of its histogram."""
    trace_id: str = ""
    span_id: str = ""
    severity: int = 0
    start: int = 0
    parent_span_id: str = ""
    error: str | None = None
    """The status message of a span that failed."""
    cumulative: bool = False

    def text(self, *names: str) -> str | None:
        """Return the first of these attributes that has text."""
        for name in names:
            if text := as_text(self.attributes.get(name)):
                return text
        return None

    def count(self, *names: str) -> int:
        """Return the first of these attributes that is a number, or 0."""
        for name in names:
            if (number := as_int(self.attributes.get(name))) is not None:
                return number
        return 0

    def duration_ms(self) -> int | None:
        if self.start:
            return as_int((self.time - self.start) // 1_000_000)
        return as_int(self.attributes.get("duration_ms"))

    def digest(self) -> str:
        """Return a key for a record that has no id."""
        return digest_of(self)

    def series(self) -> str:
        """Return a key for a point.

        A running total keeps its key, and so replaces the one before.
        """
        end = 0 if self.cumulative else self.time
        return digest_of([self.resource, self.name, self.attributes, self.start, end])


def digest_of(value: object) -> str:
    return blake2b(_canonical(value), digest_size=16).hexdigest()
