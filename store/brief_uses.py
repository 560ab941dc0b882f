"""Record which session used each brief that Beacon issued. A row outlives its brief."""

from collections.abc import Sequence

import msgspec

from .database import Database


class BriefUse(msgspec.Struct):
    """A row of `internal.brief_uses`."""

    brief_id: str
    source_harness: str
    source_session_id: str
    harness: str
    session_id: str
    verified: bool
    """Whether the session belongs to the runtime that the brief was written for."""


def brief_uses(database: Database) -> list[BriefUse]:
    """Return every use, with the verified ones last."""
    return msgspec.convert(
        database.rows("FROM internal.brief_uses ORDER BY verified"), list[BriefUse]
    )


def add_brief_uses(database: Database, uses: Sequence[BriefUse]) -> None:
    database.insert("internal.brief_uses", uses)
