"""What every table of a file that people write has in common."""

import msgspec


class Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A misspelt key is an error: a privacy setting must not be ignored in silence."""
