"""Keep forgotten, pruned and excluded sessions out of the store, whichever channel sends them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core import log
from ..core.config.settings import Capture
from ..core.model.event import Session, SessionKey
from ..runtimes.exclusions import Exclusions
from .database import Database
from .delete import Tombstone, delete_covered, delete_sessions
from .excluded_sessions import BatchPlaces
from .forgotten_briefs import forgotten_briefs_in
from .tombstone_backup import Forgotten


class _Tombstones(NamedTuple):
    """The tombstones that apply to one batch: of whole sessions, and of pruned beginnings."""

    whole: dict[SessionKey, Tombstone]
    pruned: list[Tombstone]


def apply_tombstones(database: Database, updates: list[Session], capture: Capture) -> list[Session]:
    """Delete from `incoming` the rows that must stay out, and return the updates to store."""
    forgotten = Forgotten.load()
    tombstones = _load_tombstones(database, updates, forgotten, capture.exclude)
    places = None
    if capture.exclude:
        places = BatchPlaces(database, updates, Exclusions(capture.exclude))
        _add_exclusion_tombstones(database, places, tombstones)
        places.drop_visits()
    _add_subagent_tombstones(database, updates, tombstones, places)
    if places and capture.needs_directory:
        updates = places.drop_unknown()
    briefs = forgotten_briefs_in(database, "incoming", forgotten)
    if not (tombstones.whole or tombstones.pruned or briefs):
        return updates
    if count := delete_covered(
        database, "incoming", [*tombstones.whole.values(), *tombstones.pruned]
    ):
        log.debug("skipped %d event(s) of forgotten, pruned or excluded sessions", count)
    database.run(
        """UPDATE incoming SET output = NULL, truncated = true
        WHERE output IS NOT NULL AND brief_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=briefs,
    )
    resumed = {*database.run("SELECT DISTINCT harness, session_id FROM incoming")}
    idle = {tombstone.key for tombstone in tombstones.pruned} - resumed
    return [
        replace(each, title=None) if each.key in idle else each
        for each in updates
        if each.key not in tombstones.whole
    ]


def _load_tombstones(
    database: Database, updates: list[Session], forgotten: Forgotten, exclude: Sequence[str]
) -> _Tombstones:
    """Load the tombstones that still apply to these sessions or to their parents."""
    keys = {each.key for each in updates} | {each.owner for each in updates}
    tombstones = _Tombstones({key: Tombstone(*key) for key in keys & forgotten.sessions}, [])
    for row in database.rows(
        "FROM internal.tombstones WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))",
        ids=[session_id for _, session_id in keys],
    ):
        tombstone = Tombstone(**row)
        if tombstone.until:
            tombstones.pruned.append(tombstone)
        elif tombstone.excluded_by in (None, *exclude):
            tombstones.whole.setdefault(tombstone.key, tombstone)
    return tombstones


def _add_exclusion_tombstones(
    database: Database, places: BatchPlaces, tombstones: _Tombstones
) -> None:
    """Give a tombstone to each session that began in an excluded folder.

    It needs one because its OTLP events name no directory. A session that was stored before its
    folder was excluded stays. What was stored only because its place was not yet known is deleted.
    """
    new = [each for each in places.excluded() if each.key not in tombstones.whole]
    _store_tombstones(database, tombstones, new)
    _delete_early_arrivals(
        database, places, tombstones, [t for t in new if not places.was_stored_knowingly(t.key)]
    )


def _delete_early_arrivals(
    database: Database, places: BatchPlaces, tombstones: _Tombstones, excluded: list[Tombstone]
) -> None:
    """Delete what is stored of these sessions, and their subagents that arrived before them."""
    subagents = places.stored_subagents(excluded)
    _store_tombstones(database, tombstones, [t for t in subagents if t.key not in tombstones.whole])
    delete_sessions(database, [t for t in excluded if t.key in places.stored] + subagents)


def _add_subagent_tombstones(
    database: Database, updates: list[Session], tombstones: _Tombstones, places: BatchPlaces | None
) -> None:
    """Give a tombstone to each subagent of a forgotten or excluded session, at any depth."""
    while orphans := [
        (Tombstone(*each.key, excluded_by=parent.excluded_by), parent)
        for each in updates
        if each.key not in tombstones.whole and (parent := tombstones.whole.get(each.owner))
    ]:
        _store_tombstones(database, tombstones, [orphan for orphan, _ in orphans])
        delete_sessions(database, [orphan for orphan, _ in orphans if not orphan.excluded_by])
        if places:
            kept_out = [
                orphan
                for orphan, parent in orphans
                if orphan.excluded_by and not places.was_stored_knowingly(parent.key)
            ]
            _delete_early_arrivals(database, places, tombstones, kept_out)


def _store_tombstones(
    database: Database, tombstones: _Tombstones, new: Iterable[Tombstone]
) -> None:
    listed = list(new)
    database.insert("internal.tombstones", listed)
    tombstones.whole.update({tombstone.key: tombstone for tombstone in listed})
