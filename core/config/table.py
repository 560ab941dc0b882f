"""Defines the base class for the tables of files that people write."""

import msgspec


class Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A table that refuses unknown keys, so that a misspelt privacy setting is never ignored."""
