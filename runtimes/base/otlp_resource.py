"""Hold the attributes that describe an OTLP sender, which all of its records share.

A request states them once, so whatever is done with them for each record must have a bound.
"""

from functools import cached_property
from hashlib import blake2b

import msgspec

from ...core.model.decoding import Json

MAX_SHARED_LENGTH = 256
"""The length of the longest name or id that many records may take from one place."""
_MAX_IDENTITY_BYTES = 16 << 10
_MAX_COPY_BYTES = 4 << 10
_MIN_COPIED_BYTES = 8 << 20
_COPIED_BYTES_PER_BYTE = 8
_MAX_COPIED_BYTES = 64 << 20
_BYTES_PER_VALUE = 32
"""What a value counts as beyond its text, since many short values are slow to redact."""

_canonical = msgspec.json.Encoder(order="sorted").encode


def room_for_each(records: int, body_size: int) -> int:
    """Return how many bytes of its resource each record may keep, in a body with this many."""
    total = max(_MIN_COPIED_BYTES, min(_COPIED_BYTES_PER_BYTE * body_size, _MAX_COPIED_BYTES))
    return min(_MAX_COPY_BYTES, total // max(records, 1))


class Resource:
    """A resource's attributes, and what is derived from them once for all of its records."""

    def __init__(self, attributes: Json) -> None:
        self._attributes = attributes
        self._copies: dict[int, tuple[Json, bool]] = {}
        self.get = {k: v for k, v in attributes.items() if len(str(v)) <= MAX_SHARED_LENGTH}.get
        """Return an attribute, or None if it is missing or too long to be a name or an id."""

    @cached_property
    def identity(self) -> msgspec.Raw:
        """The JSON that stands for the resource in ids. For a large one, that is its hash."""
        encoded = _canonical(self._attributes)
        if len(encoded) > _MAX_IDENTITY_BYTES:
            encoded = _canonical(blake2b(encoded).hexdigest())
        return msgspec.Raw(encoded)

    def within(self, room: int) -> tuple[Json, bool]:
        """Return the attributes that fit in `room` bytes, and whether any did not.

        The largest are left out whole, because half of a secret would not be redacted.
        """
        if room not in self._copies:
            # A command line can hold the prompt, whatever the user chose to export.
            kept = {
                k: v for k, v in self._attributes.items() if not k.startswith("process.command")
            }
            sizes = {name: _size_of([name, value]) for name, value in kept.items()}
            used = 0
            for name in sorted(sizes, key=sizes.__getitem__):
                if (used := used + sizes[name]) > room:
                    del kept[name]
            self._copies[room] = kept, used > room
        return self._copies[room]


def _size_of(value: object) -> int:
    encoded = _canonical(value)
    return len(encoded) + _BYTES_PER_VALUE * (encoded.count(b",") + encoded.count(b"[", 1))
