"""Count the parts of a protobuf body without parsing it.

Two bytes can hold an empty message, for which the parser takes a hundred times as much memory. The
parser has no limit of its own, so the parts of a large body are counted before it runs.
"""

from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from ...runtimes.base.otlp_record import MAX_NESTING, MAX_RECORDS, TooManyParts

_MAX_ENTRIES = 1_000_000
_MAX_FIELDS = 5_000_000
_BYTES_PER_PACKED_ENTRY = 8
_SMALL_BYTES = 2 * MAX_RECORDS
"""A record takes at least two bytes, so a body of this size is within every limit."""
_MODEST_BYTES = _MAX_ENTRIES * _BYTES_PER_PACKED_ENTRY
"""A body of this size cannot have too many fields or packed numbers."""
_RECORDS = ("LogRecord", "Span", "DataPoint")
_TEXT_TYPES = (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES)

# The low three bits of a field's tag are its wire type, which says where the field ends.
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 3: 0, 4: 0, 5: 4}


class _Field(NamedTuple):
    inner: "dict[int, _Field] | None"
    """The fields of the message that it holds, by tag, or None if it holds packed numbers."""
    is_entry: bool
    is_record: bool


def require_few_parts(message_type: Any, body: bytes, slack: int) -> None:
    """Raise `TooManyParts` if there are too many, and `ValueError` if they cannot be counted.

    Counting everything takes half as long as mapping it. So the records are not looked into if a
    quick estimate shows that the body is within `slack` times the limits.
    """
    if len(body) <= _SMALL_BYTES:
        return
    fields, entry_tags = _schema_of(message_type.DESCRIPTOR)
    is_modest = len(body) <= _MODEST_BYTES * slack and (
        len(body) - len(body.translate(None, entry_tags)) <= _MAX_ENTRIES * slack
    )
    try:
        _count(fields, body, skips_records=is_modest)
    except LookupError:
        raise ValueError("a field is cut short or has no valid type") from None


def _count(known: dict[int, _Field], body: bytes, *, skips_records: bool) -> None:
    outer: list[tuple[dict[int, _Field], int]] = []
    at, end, entries, records = 0, len(body), 0, 0
    for _ in range(_MAX_FIELDS + 1):
        while at >= end:
            if at > end:
                raise IndexError
            if not outer:
                return
            known, end = outer.pop()
        # Most numbers take one byte, and a call for each would double the time.
        tag, at = (body[at], at + 1) if body[at] < 0x80 else _varint(body, at)
        if tag < 8:
            raise IndexError  # No field has the number 0.
        if (wire_type := tag & 7) not in (_LENGTH_DELIMITED, _VARINT):
            at += _FIXED_SIZES[wire_type]
            continue
        size, at = (body[at], at + 1) if body[at] < 0x80 else _varint(body, at)
        if wire_type == _VARINT:
            continue
        if tag not in known:
            at += size
            continue
        inner, is_entry, is_record = known[tag]
        if inner is None:
            entries += size // _BYTES_PER_PACKED_ENTRY
            at += size
        else:
            entries += is_entry
            records += is_record
            outer.append((known, end))
            known, end = inner, at + size
            if is_record and skips_records:
                at = end
        if records > MAX_RECORDS:
            raise TooManyParts(f"{MAX_RECORDS:,} records")
        if entries > _MAX_ENTRIES:
            raise TooManyParts(f"{_MAX_ENTRIES:,} attributes and other entries of lists")
        if len(outer) > MAX_NESTING:
            raise ValueError("its messages are too deep")
    raise TooManyParts(f"{_MAX_FIELDS:,} fields")


def _varint(body: bytes, at: int) -> tuple[int, int]:
    """Return the number that starts at this offset, and the offset after it."""
    number = 0
    for place, byte in enumerate(body[at : at + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise IndexError


@cache
def _schema_of(root: Any) -> tuple[dict[int, _Field], bytes]:
    """Return two things about a message type.

    The first is its fields that can hold messages or packed numbers, by tag. The second is every
    byte that an entry of a list can start with, at any depth.
    """
    tables: dict[Any, dict[int, _Field]] = {}

    def table_of(message: Any) -> dict[int, _Field]:
        if message not in tables:
            table = tables[message] = {}
            for field in message.fields:
                tag = field.number << 3 | _LENGTH_DELIMITED
                if inner := field.message_type:
                    is_record = inner.name.endswith(_RECORDS)
                    table[tag] = _Field(table_of(inner), not field.has_presence, is_record)
                elif field.type not in _TEXT_TYPES:
                    table[tag] = _Field(None, False, False)
        return tables[message]

    fields = table_of(root)
    tags = {tag for table in tables.values() for tag, field in table.items() if field.is_entry}
    # Any tag may be written in more bytes than it needs, and the first then has its high bit set.
    return fields, bytes(tag & 0x7F | high for tag in tags for high in (0, 0x80))
