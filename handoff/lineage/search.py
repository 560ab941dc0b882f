"""Searches, filters and sorts chains, for `beacon handoff lineage` and the dashboard."""

from datetime import datetime
from typing import Literal, get_args

from ...core.fs.folders import is_within
from ...store import Database
from ...store.queries import cache
from ...sync.places import place_named
from .chains import Chain, chains

Order = Literal["oldest", "active"]
ORDERS: tuple[Order, ...] = get_args(Order)


def find_chains(
    database: Database,
    around: str | None = None,
    harness: str | None = None,
    *,
    text: str | None = None,
    project: str | None = None,
    order: Order = "oldest",
) -> list[Chain]:
    """Return those of `chains` that have a session with the text, and a session in the project."""
    found = chains(database, around, harness)
    if text:
        found = [
            chain
            for chain in found
            if any(has_words(text, hop.title, hop.session_id) for hop in chain.sessions)
        ]
    if project:
        place = place_named(database, project)
        inside = {
            key
            for key, row in cache.sessions(database).items()
            if row["project"] in place.projects or is_within(row["directory"], place.folders)
        }
        found = [chain for chain in found if any(hop.key in inside for hop in chain.sessions)]
    if order == "active":
        found.sort(key=lambda chain: chain.updated_at or datetime.min, reverse=True)
    return found


def has_words(text: str, title: str | None, session_id: str) -> bool:
    """Return whether each word of the text is in a session's title or its id, in any case."""
    names = f"{title or ''} {session_id}".casefold()
    return all(word in names for word in text.casefold().split())
