"""Searches the stored sessions of the current project."""

from datetime import datetime

from ..core.fs.folders import is_within
from ..store import Database
from ..store.database import Row
from ..store.queries.search import search
from ..sync.here import Here
from ..sync.project_finder import ProjectFinder

_FIRST_TRY = 50
"""How many of the store's matches are fetched at first, for each one that is wanted."""


def search_here(
    database: Database, text: str, *, harness: str | None, since: datetime | None, limit: int
) -> list[Row]:
    """Return the matches in this folder's project, and those in the folder or below it."""
    finder = ProjectFinder(database=database)
    here = Here(finder)

    def is_here(match: Row) -> bool:
        session = finder.stored_session((match["harness"], match["session_id"]))
        is_in_project = session is not None and session.project in here.stored_names
        return is_in_project or is_within(match["directory"], [here.folder])

    matches = search(database, text, harness=harness, since=since, limit=limit * _FIRST_TRY)
    found = list(filter(is_here, matches))
    if len(found) < limit and len(matches) == limit * _FIRST_TRY:
        found = list(filter(is_here, search(database, text, harness=harness, since=since, limit=0)))
    return found[: limit or None]
