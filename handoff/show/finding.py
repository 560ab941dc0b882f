"""Finds the session and the event that the user means, and keeps out those that are private."""

from collections.abc import Callable
from functools import cached_property

from ...core.config.settings import Capture
from ...core.errors import BeaconError
from ...core.fs.folders import spellings
from ...core.fs.layout import config_path
from ...core.model.event import REDACTED, Session, SessionKey
from ...core.model.session_lookup import matching, require_one
from ...runtimes.base.reader import Source
from ...runtimes.exclusions import Exclusions
from ...runtimes.names import harness_name
from ...store import Database
from ...store.queries.conversation import sessions_by_key, tombstones
from ...sync.catalog import LATEST, Catalog

_MAX_TITLES = 200


class Finder:
    """The sessions in the store and in the runtimes' files, and which of them may be shown."""

    def __init__(self, catalog: Catalog, database: Database, capture: Capture) -> None:
        self.catalog, self.capture = catalog, capture
        self.stored = sessions_by_key(database)
        marks = tombstones(database)
        self.pruned = {mark.key for mark in marks if mark.until}
        self._forgotten = catalog.forgotten.sessions | {
            mark.key for mark in marks if not mark.until and not mark.excluded_by
        }
        self._excluded = {mark.key for mark in marks if mark.excluded_by in capture.exclude}

    def resolve(self, wanted: str, harness: str | None) -> SessionKey:
        """Find the session with this id or prefix, which may follow a runtime and a slash."""
        runtime, slash, rest = wanted.partition("/")
        if slash and not any(key[1].startswith(wanted) for key in self.stored):
            wanted, harness = rest, harness_name(runtime)
        if wanted.lower() == LATEST:
            latest = self.catalog.latest(harness, skip=lambda each: bool(self.why_hidden(each)))
            return latest.session.key
        stored = [key for key in self.stored if harness in (None, key[0])]
        found = matching(wanted, stored)
        # A session that is not synced yet may fit too. Listing every runtime's files is slow, and
        # ids that start alike come from one runtime.
        present = self.catalog.sources(found[0][0] if len(found) == 1 else harness)
        found = matching(wanted, {*found, *present})
        if len(found) == 1:
            return found[0]
        if not found and (gone := matching(wanted, self._forgotten)):
            self.require_shown(Session(harness=gone[0][0], session_id=gone[0][1]))
        return require_one(wanted, dict.fromkeys(found) | self._titles(harness))

    def _titles(self, harness: str | None) -> dict[SessionKey, str | None]:
        """Return the titles that an error may list."""
        entries = self.catalog.entries(
            harness=harness, limit=_MAX_TITLES, where=lambda each: not self.why_hidden(each)
        )
        return {(entry.harness, entry.id): entry.title for entry in entries} | {
            key: self.title_of(key) for key in self.stored if harness in (None, key[0])
        }

    def sources_of(self, key: SessionKey) -> list[Source]:
        """Return the session's transcripts. One that was renamed is listed under its new name."""
        present = self.catalog.sources(key[0])
        if key in present:
            return present[key]
        if key in self.stored:
            path = self.stored[key].source_path
        else:
            entries = self.catalog.entries(harness=key[0], limit=_MAX_TITLES)
            path = next((entry.source_path for entry in entries if entry.id == key[1]), None)
        return [file for files in present.values() if files[-1].key == path for file in files]

    def title_of(self, key: SessionKey) -> str | None:
        """Return a stored session's title, unless the session may not be shown."""
        session = self.stored.get(key)
        if not session or not session.title or self.why_hidden(session):
            return None
        return self._redact(session.title) if self._has_patterns else session.title

    def require_shown(self, session: Session) -> None:
        if why := self.why_hidden(session):
            raise BeaconError(f"the session {session.session_id} is not shown, because {why}.")

    def why_hidden(self, session: Session) -> str | None:
        """Say why the session may not be shown. A subagent is hidden with its parent."""
        seen: set[SessionKey] = set()
        while session.key not in seen:
            seen.add(session.key)
            if session.key in self._forgotten:
                return "it was removed with `beacon forget`"
            if session.key in self._excluded or self._exclusions.of_session(session):
                return f"it began in a folder that `[capture] exclude` names in {config_path()}"
            harness, owner = session.owner
            session = self.stored.get(session.owner) or Session(harness=harness, session_id=owner)
        return None

    def is_excluded(self, directory: str | None) -> bool:
        return bool(self.capture.exclude and self._exclusions.of_directory(directory))

    @cached_property
    def _exclusions(self) -> Exclusions:
        """The excluded folders, also as they read in a directory that has been redacted."""
        folders = [folder for entry in self.capture.exclude for folder in spellings(entry)]
        literal = REDACTED.replace("[", "[[]")
        redacted = [self._redact(f).replace(REDACTED, literal) for f in folders]
        return Exclusions(folders + redacted)

    @property
    def _has_patterns(self) -> bool:
        return bool(self.capture.redact_patterns)

    @cached_property
    def _redact(self) -> Callable[[str], str]:
        from ...ingest.redaction import Redactor

        return Redactor.configured(self.capture).redact
