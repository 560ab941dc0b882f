"""Gives a session that began with a generated handoff prompt the title of the task it took over."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ..core.model.event import Session, SessionKey
from .database import Database
from .link_records import Pair
from .sessions import replace_sessions
from .titles import stand_in_title

_INHERITED = 0
"""The rank of an inherited title. Any real title outranks it, and no prompt does."""


def inherit_titles(database: Database, pairs: Sequence[Pair]) -> None:
    """Update the titles of the targets of these continuations, which come oldest first."""
    if not pairs:
        return
    rows = database.rows(
        """FROM internal.sessions
        WHERE title IS NOT NULL AND session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=[session_id for pair in pairs for _, session_id in pair],
    )
    stored = {(row["harness"], row["session_id"]): row for row in rows}
    heirs = {
        target: source
        for source, target in reversed(pairs)
        if (row := stored.get(target))
        and (
            row["title_rank"] == _INHERITED
            or row["title"] == stand_in_title(source)
            # Files do not say that a title was inherited.
            or (row["origin"] and source in stored and row["title"] == stored[source]["title"])
        )
    }
    titles = {key: row["title"] for key, row in stored.items() if key not in heirs}
    changed: list[tuple[Session, bool]] = []
    for heir, source in heirs.items():
        title = _title_above(heir, heirs, titles) or stand_in_title(source)
        row = stored[heir]
        if title != row["title"] or (row["origin"] and row["title_rank"] != _INHERITED):
            session = replace(msgspec.convert(row, Session), title=title, title_rank=_INHERITED)
            changed.append((session, row["source_present"]))
    replace_sessions(database, changed)


def _title_above(
    key: SessionKey, heirs: dict[SessionKey, SessionKey], titles: dict[SessionKey, str | None]
) -> str | None:
    """Return the title of the nearest earlier session that has one, and note it in `titles`."""
    path: set[SessionKey] = set()
    while key in heirs and key not in titles and key not in path:
        path.add(key)
        key = heirs[key]
    titles |= dict.fromkeys(path, titles.get(key))
    return titles.get(key)
