"""Pairs, finds and revokes devices."""

import msgspec


class Device(msgspec.Struct, frozen=True):
    """A paired browser."""

    id: str
    name: str
    may_type: bool
