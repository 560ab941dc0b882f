"""Keeping out what was forgotten, pruned or excluded. Every road passes here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core.fs.folders import matching_folder
from ..core.model.event import Session, SessionKey
from .database import Database
from .delete import Tombstone, delete_covered, delete_sessions
from .forgotten import Forgotten
from .sessions import stored_sessions


class _Tombstones(NamedTuple):
    whole: dict[SessionKey, Tombstone]
    pruned: list[Tombstone]


def apply_tombstones(
    database: Database, updates: list[Session], exclude: Sequence[str]
) -> list[Session]:
    """Delete the barred rows from the table `incoming`. Returns the updates that may be stored."""
    forgotten = Forgotten.load()
    bars = _standing_bars(database, updates, forgotten, exclude)
    if exclude:
        _exclude(database, updates, bars, exclude)
    if not (bars.whole or bars.pruned or forgotten.briefs):
        return updates
    _bar_subagents(database, updates, bars)
    delete_covered(database, "incoming", [*bars.whole.values(), *bars.pruned])
    database.run(
        """UPDATE incoming SET output = NULL, truncated = true
        WHERE output IS NOT NULL AND brief_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=list(forgotten.briefs),
    )
    resumed = {*database.run("SELECT DISTINCT harness, session_id FROM incoming")}
    idle = {bar.key for bar in bars.pruned} - resumed
    return [
        replace(each, title=None) if each.key in idle else each
        for each in updates
        if each.key not in bars.whole
    ]


def _standing_bars(
    database: Database, updates: list[Session], forgotten: Forgotten, exclude: Sequence[str]
) -> _Tombstones:
    keys = {each.key for each in updates} | {each.owner for each in updates}
    bars = _Tombstones({key: Tombstone(*key) for key in keys & forgotten.sessions}, [])
    for row in database.rows(
        "FROM internal.tombstones WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))",
        ids=[session_id for _, session_id in keys],
    ):
        bar = Tombstone(**row)
        if bar.until:
            bars.pruned.append(bar)
        elif bar.excluded_by in (None, *exclude):
            bars.whole.setdefault(bar.key, bar)
    return bars


def _exclude(
    database: Database, updates: list[Session], bars: _Tombstones, exclude: Sequence[str]
) -> None:
    """A session that began in an excluded folder is barred, since OTLP names no directory."""
    stored = stored_sessions(database, updates)
    visits = database.run(
        """SELECT harness, session_id, directory FROM incoming
        GROUP BY ALL ORDER BY min(timestamp) DESC"""
    )
    first_seen_in = {(harness, id_): place for harness, id_, place in visits if place}
    new: list[Tombstone] = []
    unplaced: list[Tombstone] = []
    for update in updates:
        known = stored[update.key][0] if update.key in stored else None
        directory = (known.merged(update) if known else update).directory
        folder = matching_folder(directory or first_seen_in.get(update.key), exclude)
        if folder and update.session_id and update.key not in bars.whole:
            is_unplaced = known is not None and not known.directory
            (unplaced if is_unplaced else new).append(Tombstone(*update.key, excluded_by=folder))
    _add(database, bars, [*new, *unplaced])
    # What came before its directory was known goes again. What was stored knowingly stays.
    delete_sessions(database, unplaced)
    database.run(
        "DELETE FROM incoming WHERE directory IN (SELECT unnest($places::VARCHAR[]))",
        places=[
            place for place in {visit[2] for visit in visits} if matching_folder(place, exclude)
        ],
    )


def _bar_subagents(database: Database, updates: list[Session], bars: _Tombstones) -> None:
    while orphans := [
        Tombstone(*each.key, excluded_by=parent.excluded_by)
        for each in updates
        if each.key not in bars.whole and (parent := bars.whole.get(each.owner))
    ]:
        _add(database, bars, orphans)
        delete_sessions(database, [bar for bar in orphans if not bar.excluded_by])


def _add(database: Database, bars: _Tombstones, new: Iterable[Tombstone]) -> None:
    listed = list(new)
    database.insert("internal.tombstones", listed)
    bars.whole.update({bar.key: bar for bar in listed})
