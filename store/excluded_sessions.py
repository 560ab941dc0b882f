"""Find the sessions and rows of a batch that `[capture] exclude` keeps out."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from ..core import log
from ..core.model.event import Session, SessionKey
from ..runtimes.exclusions import Exclusions, has_known_place
from .database import Database
from .delete import Tombstone, delete_covered
from .sessions import every_session, stored_sessions


class BatchPlaces:
    """Where the sessions of one batch began, according to the batch and the store together."""

    def __init__(self, database: Database, updates: list[Session], exclusions: Exclusions) -> None:
        self._database, self._updates, self._exclusions = database, updates, exclusions
        parents = [Session(harness=each.harness, session_id=each.owner[1]) for each in updates]
        stored = stored_sessions(database, [*updates, *parents])
        self.stored = {key: session for key, (session, _) in stored.items()}
        self._visits = database.run(
            """SELECT harness, session_id, directory FROM incoming
            GROUP BY ALL ORDER BY min(timestamp) DESC"""
        )
        first_seen_in = {(harness, id_): place for harness, id_, place in self._visits if place}
        self._sessions = dict(self.stored)
        for update in updates:
            session = self.stored[update.key].merged(update) if update.key in stored else update
            directory = session.directory or first_seen_in.get(update.key)
            self._sessions[update.key] = replace(session, directory=directory)

    def excluded(self) -> Iterator[Tombstone]:
        """Yield a tombstone for each session that began in an excluded folder."""
        for update in self._updates:
            folder = self._exclusions.of_session(self._sessions[update.key])
            if folder and update.session_id:
                yield Tombstone(*update.key, excluded_by=folder)

    def was_stored_knowingly(self, key: SessionKey) -> bool:
        """Return whether the session was stored with its place, before that was excluded."""
        return key in self.stored and has_known_place(self.stored[key])

    def stored_subagents(self, parents: Collection[Tombstone]) -> list[Tombstone]:
        """Return tombstones for these sessions' stored subagents, at any depth."""
        folders = {parent.key: parent.excluded_by for parent in parents}
        sessions = [session for session, _ in every_session(self._database)] if parents else []
        found: list[Tombstone] = []
        while children := [s for s in sessions if s.owner in folders and s.key not in folders]:
            for child in children:
                folders[child.key] = folders[child.owner]
                found.append(Tombstone(*child.key, excluded_by=folders[child.key]))
        return found

    def drop_visits(self) -> None:
        """Delete the incoming rows that happened in an excluded folder."""
        places = {visit[2] for visit in self._visits}
        count = self._database.value(
            "DELETE FROM incoming WHERE directory IN (SELECT unnest($places::VARCHAR[]))",
            places=[place for place in places if self._exclusions.of_directory(place)],
        )
        if count:
            log.debug("skipped %d event(s) that happened in excluded folders", count)

    def drop_unknown(self) -> list[Session]:
        """Delete the incoming rows of sessions whose place is unknown. Return the other updates.

        They get no tombstone, since a later report may show where they are.
        """
        with_rows = {(harness, session_id) for harness, session_id, _ in self._visits}
        keys = with_rows | {each.key for each in self._updates}
        unknown = {key for key in keys if not self._is_placed(key)}
        if unknown:
            count = delete_covered(self._database, "incoming", [Tombstone(*k) for k in unknown])
            log.debug("skipped %d event(s) of sessions whose directory is unknown", count)
        return [each for each in self._updates if each.key not in unknown]

    def _is_placed(self, key: SessionKey) -> bool:
        """Return whether the session's place is known. A subagent may have its parent's."""
        session = self._sessions.get(key)
        candidates = (session, self._sessions.get(session.owner)) if session else ()
        return any(each and has_known_place(each) for each in candidates)
