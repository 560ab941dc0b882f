"""The DuckDB file, which is the archive: it outlives the transcripts that it was read from.

Beacon's processes take turns at it and keep it open only briefly. A batch lands whole or not at
all, and landing it again changes nothing. Every insert or real change takes the next revision.
DuckDB is imported only when the file is really opened.
"""

from ..core.errors import BeaconError
from .database import Database
from .locks import reading

__all__ = ["BeaconError", "Database", "reading"]
