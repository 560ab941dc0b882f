"""Keep forgotten, pruned and excluded sessions out of the store, whichever channel sends them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core import log
from ..core.fs.folders import matching_folder
from ..core.model.event import Session, SessionKey
from .database import Database
from .delete import Tombstone, delete_covered, delete_sessions
from .sessions import stored_sessions
from .tombstone_backup import Forgotten


class _Tombstones(NamedTuple):
    """The tombstones that apply to one batch: of whole sessions, and of pruned beginnings."""

    whole: dict[SessionKey, Tombstone]
    pruned: list[Tombstone]


def apply_tombstones(
    database: Database, updates: list[Session], exclude: Sequence[str]
) -> list[Session]:
    """Delete from `incoming` the rows that must stay out, and return the updates to store."""
    forgotten = Forgotten.load()
    tombstones = _load_tombstones(database, updates, forgotten, exclude)
    if exclude:
        _apply_exclusions(database, updates, tombstones, exclude)
    if not (tombstones.whole or tombstones.pruned or forgotten.briefs):
        return updates
    _add_subagent_tombstones(database, updates, tombstones)
    if count := delete_covered(
        database, "incoming", [*tombstones.whole.values(), *tombstones.pruned]
    ):
        log.debug("skipped %d event(s) of forgotten, pruned or excluded sessions", count)
    database.run(
        """UPDATE incoming SET output = NULL, truncated = true
        WHERE output IS NOT NULL AND brief_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=list(forgotten.briefs),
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


def _apply_exclusions(
    database: Database, updates: list[Session], tombstones: _Tombstones, exclude: Sequence[str]
) -> None:
    """Drop the events that happened in excluded folders, and the sessions that began in one.

    Such a session gets a tombstone, since its OTLP events name no directory.
    """
    stored = stored_sessions(database, updates)
    visits = database.run(
        """SELECT harness, session_id, directory FROM incoming
        GROUP BY ALL ORDER BY min(timestamp) DESC"""
    )
    first_seen_in = {(harness, id_): place for harness, id_, place in visits if place}
    new: list[Tombstone] = []
    to_delete: list[Tombstone] = []
    for update in updates:
        known = stored[update.key][0] if update.key in stored else None
        directory = (known.merged(update) if known else update).directory
        folder = matching_folder(directory or first_seen_in.get(update.key), exclude)
        if folder and update.session_id and update.key not in tombstones.whole:
            lacked_directory = known is not None and not known.directory
            (to_delete if lacked_directory else new).append(
                Tombstone(*update.key, excluded_by=folder)
            )
    _store_tombstones(database, tombstones, [*new, *to_delete])
    # Rows that were stored before their session's directory was known are deleted. A session that
    # was stored with its directory, before the folder was excluded, stays.
    delete_sessions(database, to_delete)
    count = database.value(
        "DELETE FROM incoming WHERE directory IN (SELECT unnest($places::VARCHAR[]))",
        places=[
            place for place in {visit[2] for visit in visits} if matching_folder(place, exclude)
        ],
    )
    if count:
        log.debug("skipped %d event(s) that happened in excluded folders", count)


def _add_subagent_tombstones(
    database: Database, updates: list[Session], tombstones: _Tombstones
) -> None:
    """Give a tombstone to each subagent of a forgotten or excluded session, at any depth."""
    while orphans := [
        Tombstone(*each.key, excluded_by=parent.excluded_by)
        for each in updates
        if each.key not in tombstones.whole and (parent := tombstones.whole.get(each.owner))
    ]:
        _store_tombstones(database, tombstones, orphans)
        delete_sessions(database, [tombstone for tombstone in orphans if not tombstone.excluded_by])


def _store_tombstones(
    database: Database, tombstones: _Tombstones, new: Iterable[Tombstone]
) -> None:
    listed = list(new)
    database.insert("internal.tombstones", listed)
    tombstones.whole.update({tombstone.key: tombstone for tombstone in listed})
